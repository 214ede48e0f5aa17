"""Styles, scripts and vendored libraries."""
