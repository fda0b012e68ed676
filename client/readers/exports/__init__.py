"""One module for each app's export. Each has `recognises(file)` and `read(file, options)`."""
