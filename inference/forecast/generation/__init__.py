"""Visual generation: drawing the next frame from the last one and the predicted state."""
