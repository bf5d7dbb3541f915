"""From stored runs to numbers: verdicts, metrics, estimates, pairs and people's grades."""
