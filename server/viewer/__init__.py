"""One browser tab: the run that it shows, its step, and the actions that change them."""
