"""Recipes over the one loop, and their results."""
