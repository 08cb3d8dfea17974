"""What Waggle learns from the folder and the repository that it works in."""
