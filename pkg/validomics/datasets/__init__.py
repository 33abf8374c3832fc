"""Real cohorts small enough to ship with the package."""
