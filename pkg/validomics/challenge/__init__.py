"""Score, rank and combine the survival predictions of many models."""
