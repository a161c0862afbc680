"""Seeded programs and calls, and what NumPy says that they give."""
