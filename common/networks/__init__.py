"""A user's own torch module: as data on the wire, and taken apart for training.

Only `layers`, `graphs` and `quiet` load without torch.
"""
