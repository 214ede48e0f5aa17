"""Edits of a scene's schedule as cures: which there are, trying them, and making one permanent."""
