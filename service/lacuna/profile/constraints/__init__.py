"""Constraints: proposed from the data and from declarations, and confirmed by the user."""
