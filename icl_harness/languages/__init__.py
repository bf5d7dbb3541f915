"""The languages that a task can be written in."""
