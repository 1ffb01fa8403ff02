"""What starts and stops a gateway: one module a kind, and `choose` to tell which."""
