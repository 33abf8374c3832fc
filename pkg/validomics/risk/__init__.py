"""Absolute risks: how to get them from scores, and whether they are accurate and useful."""
