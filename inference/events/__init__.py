"""Range events, which overlap the timeline and one another, and so are each detected on their own."""
