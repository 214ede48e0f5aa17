"""Where entities live: tables, sparse sets and children lists."""
