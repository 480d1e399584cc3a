"""Every table, query and state change, for SQLite and PostgreSQL alike."""
