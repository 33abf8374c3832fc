"""Python's side of the R package. `calls.exchange` is all that R calls."""
