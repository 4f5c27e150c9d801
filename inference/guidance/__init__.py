"""What to ask a person about a case, and what follows from the answers. It is all NumPy, for the web process."""
