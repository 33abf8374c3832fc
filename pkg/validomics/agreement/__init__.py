"""Agreement beyond chance: between two raters, and between gene signatures."""
