"""The task `stats`: population statistics from private sums, each with an interval that holds."""
