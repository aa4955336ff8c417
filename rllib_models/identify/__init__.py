"""The networks and the sampler of the second study."""
