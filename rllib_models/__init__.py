"""The networks, their losses, and PPO on whole arrays with RLlib."""
