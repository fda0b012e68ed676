"""The task `trait`: a model that predicts a label from a phone's emoji."""
