"""Concordance of predicted risks with censored survival times."""
