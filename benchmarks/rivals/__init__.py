"""What benchmarks/speed.py compares fedmoji with. Nothing here imports the product, so any environment can run it."""
