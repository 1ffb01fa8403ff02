"""Start one Python process on a host, and call functions in it."""
