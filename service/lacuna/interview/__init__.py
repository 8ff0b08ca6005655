"""What to ask an expert next."""
