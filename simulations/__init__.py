"""Populations, engines and experiments that play both sides on one machine."""
