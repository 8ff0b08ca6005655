"""Lacuna finds the gaps in a knowledge base and helps people fill them."""
