"""One module a command, named as the command is. Each has a `command`, which `main` finds by itself."""
