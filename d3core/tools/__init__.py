"""Jobs that draw on the whole library."""
