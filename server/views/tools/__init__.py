"""The tabs that answer questions."""
