"""The operations on stored rules. They are here because every one of them shows or uses confidences."""
