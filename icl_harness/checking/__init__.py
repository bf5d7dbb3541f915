"""Judging a reply's claims, and naming the first false one."""
