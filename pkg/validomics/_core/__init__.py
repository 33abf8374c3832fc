"""Compiled kernels, built from cext/. They trust their callers to check the input."""
