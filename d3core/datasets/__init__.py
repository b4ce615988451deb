"""Files, and mixing."""
