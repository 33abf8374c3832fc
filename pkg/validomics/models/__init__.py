"""The frozen model, and the formats in which results are stored."""
