"""The presence lab: flags against presence, measured on this machine."""
