"""From cells as callers send them to the state numbers that inference reads."""
