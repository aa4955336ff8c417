"""The two libraries that share Stable-Baselines3's interface."""

from typing import Any


def ppo_of(jax: bool) -> tuple[Any, Any]:
    """SBX's PPO or Stable-Baselines3's, and the SiLU that it takes. Only that one is imported."""
    if jax:
        import flax.linen
        import sbx

        return sbx.PPO, flax.linen.silu

    import stable_baselines3
    import torch

    return stable_baselines3.PPO, torch.nn.SiLU
