"""The schedule: every system and sync point of one frame, and the time of every frame."""
