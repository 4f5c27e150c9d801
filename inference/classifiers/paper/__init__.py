"""STALNet as it was published."""
