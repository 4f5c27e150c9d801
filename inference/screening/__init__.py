"""Finding what could identify a person in a video."""
