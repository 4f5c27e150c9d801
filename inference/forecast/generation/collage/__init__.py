"""The default generator. It takes the outgoing instrument from this patient's frame, and puts in a real precedent's."""
