"""The report's part on sweeps: what changes when a setting of the prompt does."""
