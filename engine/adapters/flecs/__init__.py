"""flecs: a world that it saved as JSON, and the trace of a running program."""
