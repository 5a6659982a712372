"""Users' files, as people really save them."""
