"""The vectorised path changes many entities at once, with exactly the result of the plain path."""
