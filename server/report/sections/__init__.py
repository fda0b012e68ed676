"""The sections that every run's report has."""
