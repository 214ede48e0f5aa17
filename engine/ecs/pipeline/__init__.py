"""Systems, the sync points between them, and the frame that runs them."""
