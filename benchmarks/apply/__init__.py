"""One apply, through hermes-ops and its peers."""
