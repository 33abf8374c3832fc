"""What a model is judged by, and the one interval that every such figure gets."""
