"""Offers turns to a reader, and takes in the memories that it writes."""
