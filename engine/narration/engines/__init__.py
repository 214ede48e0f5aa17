"""One module of words and cures for each engine. Importing it enters it in DIALECTS."""

from . import bevy, bevy_findings, cpp, python  # noqa: F401
