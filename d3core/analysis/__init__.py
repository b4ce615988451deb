"""Scores, intervals, tables and charts."""
