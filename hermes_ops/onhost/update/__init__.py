"""Installing Hermes, and moving it to another version with a way back."""
