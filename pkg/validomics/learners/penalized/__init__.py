"""Linear models that choose or shrink their own genes."""
