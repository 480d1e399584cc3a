"""Putting a fitted model to work on new rows."""
