"""What a run would spend and how large its errors would be, before there is any data."""

from fedmoji.simulations.planner.answer import DEFAULT_ERROR, plan, settings_of

__all__ = ["DEFAULT_ERROR", "plan", "settings_of"]
