"""Scenes run in worker processes. The server holds only their recordings."""
