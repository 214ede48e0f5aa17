"""The scenes on offer, their settings and their tours."""
