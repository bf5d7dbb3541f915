"""The sections of the report on stored runs, and grading sheets."""
