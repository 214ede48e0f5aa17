"""ecstep.h, which records a real flecs program, and the reader that turns its trace into a recording."""
