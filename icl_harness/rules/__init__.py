"""Asking for the rules behind examples, reading those that a model states, and grading them."""
