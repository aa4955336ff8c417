"""Trains task modules with PPO."""
