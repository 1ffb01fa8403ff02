"""The commands: parse, call one operation, hand its results to a report."""
