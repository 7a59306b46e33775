"""The trained whole, and its file format."""
