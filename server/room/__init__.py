"""Other people on the presenter's server: who gets in, what they follow, and what they may cause."""
