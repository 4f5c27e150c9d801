"""The default classifier: STALNet, reshaped for whole recordings."""
