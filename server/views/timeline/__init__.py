"""The timeline of two frames, and the strip of the whole run."""
