"""An empirical lower bound on ε, from what the server of a real run sees of canary phones."""

from fedmoji.simulations.audit.attacks import DEFAULT_TRIALS, Audit, audit

__all__ = ["DEFAULT_TRIALS", "Audit", "audit"]
