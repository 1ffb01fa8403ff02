"""One module a verb: fan out over hosts and return results as values."""
