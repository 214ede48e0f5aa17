"""What the traces of all engines have in common: the file, its endings, and reading it frame by frame."""
