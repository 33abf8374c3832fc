"""Outcomes and cohorts: aligned and guarded once, then trusted."""
