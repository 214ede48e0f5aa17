"""What can be opened, with its settings and its runs."""
