"""Prognostic models, the features they are built on, and their honest comparison."""
