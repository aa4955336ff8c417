"""Reads the recordings that users have.

`files` turns any format into `sheets`, grids of cells. `samples` finds the joints' values among
their `columns`. Those are cut into `trajectories`, which `faults` checks sample by sample.
`reaches` pairs them with the `goal_list`, and `free_motion` keeps them as they are.
"""
