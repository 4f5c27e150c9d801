"""Reading video files: their timing, and the frames that stand for evenly spaced samples."""
