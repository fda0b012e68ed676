"""Tasks that each ask one question of the user's own."""
