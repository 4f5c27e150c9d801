"""Training a model, and scoring the whole of training on held-out cases."""
