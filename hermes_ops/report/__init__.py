"""Results to the terminal and to JSON. The only code that prints."""
