"""What user code holds: entities, selections, iterators and column views."""
