"""Small agents that forecast every second of a case on a CPU."""
