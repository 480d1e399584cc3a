"""Exact inference: rows are cut into pieces, and the pieces compiled into circuits."""
