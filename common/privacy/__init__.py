"""The arithmetic behind the promise. Read in this order: grid, noise, masks, size_test, accounting."""
