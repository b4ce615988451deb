"""Front ends: what a model is shown of an image."""
