"""Measurements of speed and quality. This file keeps a `benchmarks` package that Opacus installs from hiding them."""
