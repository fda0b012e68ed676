"""The task `words`: what the words of those who share them add to emoji."""
