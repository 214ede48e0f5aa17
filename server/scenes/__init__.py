"""The scenes on offer: their sources, settings, tours and runs. Nothing here starts a process."""
