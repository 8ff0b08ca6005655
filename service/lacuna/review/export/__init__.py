"""Accepted facts in the forms that other systems take."""
