"""The fitted models, in NumPy. `python -m training.capture` writes their weights."""
