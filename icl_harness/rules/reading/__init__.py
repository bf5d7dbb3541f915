"""From a reply to the rules that it states: rows, then equations, then terms, then rule sets."""
