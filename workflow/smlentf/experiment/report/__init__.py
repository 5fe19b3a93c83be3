"""Metrics to figures, tables and the HTML report."""
