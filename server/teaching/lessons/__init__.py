"""The lessons. Each is an ordinary scene on the public API."""
