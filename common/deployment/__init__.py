"""What a server and its nodes exchange to form a federation."""
