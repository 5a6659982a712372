"""Many runs in one folder: grids, searches, their workers, and the report that compares them."""
