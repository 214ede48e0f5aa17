"""Turns states that were seen into steps, for any engine. Start reading at inference.py."""
