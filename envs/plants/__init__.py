"""Plants: batched environments whose physical parameters differ from episode to episode."""
