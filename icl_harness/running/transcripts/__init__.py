"""Asking a reader model for transcripts, and keeping them. `docs/runs.md` describes the files.

A run's transcripts are a run of their own, in a folder inside it. Each cell is a reader with its
settings, and each problem a piece of a text. So they are asked, retried, paid for and resumed by
the code that does so for replies.
"""
