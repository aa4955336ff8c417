"""From robots' recordings to bases that share one space."""
