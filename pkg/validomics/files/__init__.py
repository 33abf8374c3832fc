"""The one path by which tables come in and go out."""
