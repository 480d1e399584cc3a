"""Models, data and fitting. Nothing here knows of HTTP, SQL or Celery."""
