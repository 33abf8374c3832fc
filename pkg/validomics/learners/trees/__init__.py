"""Forests and boosted trees, for every kind of outcome."""
