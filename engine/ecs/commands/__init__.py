"""Structural changes: made on the spot, or queued and merged at a sync point."""
