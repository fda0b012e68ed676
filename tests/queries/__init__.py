"""Examples of every kind of query, for the tests that all of them must pass."""
