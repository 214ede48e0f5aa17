"""Worlds that flecs saved as JSON: read once, then built under any switches and measured."""
