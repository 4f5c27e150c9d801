"""The paper's generator: a Stable Diffusion checkpoint, adapted to draw the next frame."""
