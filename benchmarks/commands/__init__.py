"""Single commands, on large inputs and against their own yardsticks."""
