"""A recording: its file format, the state at each of its steps, and its outline. It needs no World."""
