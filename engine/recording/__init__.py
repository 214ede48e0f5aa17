"""Recordings: the events of a run, and the state at any of its steps."""
