"""Lessons, exercises, the glossary, courses, marking, and the lab."""
