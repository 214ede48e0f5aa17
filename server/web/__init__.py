"""The FastAPI app, which puts all routes together."""
