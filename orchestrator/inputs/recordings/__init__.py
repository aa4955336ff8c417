"""Reads the recordings that users have: `sheets` into cells, `samples` into joint values, and
`reaches` into the evenly sampled trajectories that alignment takes.
"""
