"""Queries in the syntax of flecs: parsed once, then kept up to date as tables come and go."""
