"""From CEL files to a checked, normalised matrix."""
