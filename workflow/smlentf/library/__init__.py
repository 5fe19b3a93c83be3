"""What is kept about a user's audio between commands."""
