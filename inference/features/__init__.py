"""From frames to the numbers that classifiers read."""
