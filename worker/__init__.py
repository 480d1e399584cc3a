"""Runs fits: one turn at a time, in the service's own processes or in Celery's."""
