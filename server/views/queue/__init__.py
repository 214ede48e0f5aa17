"""The command queue, the log of steps, and the chain of causes."""
