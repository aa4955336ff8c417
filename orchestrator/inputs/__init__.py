"""Reads what users give: robots, code, recordings and settings."""
