"""The middle of the screen: the tables, and what they cost."""
