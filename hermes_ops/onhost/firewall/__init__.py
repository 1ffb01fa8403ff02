"""An nftables table for each Hermes home, which closes its API ports to all but their callers."""
