"""The sections of a run's report. Each is a function of result.json, and None where the run has no such part."""
