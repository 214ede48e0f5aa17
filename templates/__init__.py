"""Jinja templates, one for each panel."""
