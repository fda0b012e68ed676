"""A person who takes part with a ticket."""
