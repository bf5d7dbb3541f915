"""The report's part on the score: its words and tables, and apart from them its figures."""
