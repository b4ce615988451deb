"""Training many small runs at once, so that they fill a GPU. It serves the book's own sweep."""
