"""The engine that scenes run on: a World with its commands, pipeline, handles and recorder."""
