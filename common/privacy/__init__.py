"""The arithmetic behind the promise. Read in this order: grid, noise, graph, masks, accounting."""
