"""Where a value, an id or an entity came from, and why nothing has changed it since."""
