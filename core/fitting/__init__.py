"""EM, the search over restarts, and the report of what they found."""
