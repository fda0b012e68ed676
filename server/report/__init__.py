"""report.html: one self-contained page, made from result.json alone."""
