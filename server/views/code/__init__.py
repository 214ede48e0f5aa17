"""The source code, and the variables under it."""
