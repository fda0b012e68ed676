"""What a phone keeps of its words, where its owner turned them on. Only the queries for words can reach it."""
