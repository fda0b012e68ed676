"""The keyboard: which emoji to offer next, from the population's model and the phone's own history."""
