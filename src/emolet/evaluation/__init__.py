"""Metrics, intervals, tests and tables, from the small files that cells leave behind."""
