"""A challenge whose entries are code, which is rerun in a sandbox."""
