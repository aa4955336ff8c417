"""PPO on whole arrays: the networks, the sampler and the update."""
