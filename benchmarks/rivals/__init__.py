"""What benchmarks/speed.py compares fedmoji with. Nothing here imports the product, so pfl's environment can run it."""
