"""Changes to entities. `paths` chooses between the two ways to make them, `plain` and `vectorised`."""
