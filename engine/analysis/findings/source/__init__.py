"""What the source text in a recording adds to its steps. The text is only parsed, never run."""
