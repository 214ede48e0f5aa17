"""Readers that turn what other engines did into recordings."""
