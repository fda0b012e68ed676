"""The phone: everything that touches a person's data."""
