"""Grading sheets: replies go out to people, and their grades come back."""
