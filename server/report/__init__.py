"""report.html, one self-contained page, and the blocks and charts that a task makes its sections of."""
