"""Scores for predicted timelines."""
