"""Local training of the trait model, for many phones at once.

A phone's change must be the same to the last bit whichever other phones there are. Weights that a server chose could
blow a rounding error up to a whole clip norm, and one phone's absence would then move the others.
"""
