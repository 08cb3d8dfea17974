"""The rules, written once above storage. Every way in calls these functions."""
