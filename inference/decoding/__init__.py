"""From a classifier's evidence to a timeline. It is all NumPy, so the web process can use it."""
