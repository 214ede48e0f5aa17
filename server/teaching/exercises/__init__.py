"""The built-in exercises. Each is copied to a student as one file, so none imports another."""
