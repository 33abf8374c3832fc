"""Python's side of the R package. R calls `host.start` once, and then `calls.exchange`."""
