"""Jinja templates, in folders named as those of the code that they serve."""
