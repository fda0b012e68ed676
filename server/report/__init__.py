"""report.html: one self-contained page, made from result.json alone."""

from fedmoji.server.report.document import render

__all__ = ["render"]
