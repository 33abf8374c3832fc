"""The biology in a gene list: gene sets, identifiers and enrichment."""
