"""Changes to files that belong to the user."""
