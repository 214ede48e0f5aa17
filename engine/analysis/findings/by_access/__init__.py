"""The checks for a recording that holds "access".

Such a system has several queries and resources, and may run several times in a frame. Its callbacks are the
rows that it was able to get, so these checks say "can read", and never "reads".
"""
