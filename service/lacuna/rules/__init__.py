"""Rules: their text, and the pairs that they predict. This package counts; it does not estimate."""
