"""What the phone and the server agree on."""
