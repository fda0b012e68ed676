"""The aggregator: it learns through the private sum alone."""
