"""Whether claims are true, which is to blame, and of what kind its error is. It reads no text."""
