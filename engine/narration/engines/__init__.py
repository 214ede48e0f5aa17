"""One module of words and cures for each engine. Importing it enters it in DIALECTS."""

from . import bevy, cpp, python  # noqa: F401
