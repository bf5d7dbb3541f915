"""From the messy text of a reply to the equations and the answer that it claims."""
