"""The networks that turn a case's features into evidence for each label."""
