"""Runs, their records, and lists of runs."""
