"""Runs a graph of steps on Ray. It knows no study."""
