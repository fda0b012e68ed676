"""An empirical lower bound on ε, from what the server of a real run sees of canary phones."""
