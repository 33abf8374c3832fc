"""How well features and scores separate two classes."""
