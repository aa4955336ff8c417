"""Settings of the simulated logs that share no goals, and of matching them."""

from pydantic import Field

from envs.data import Data


class LogSettings(Data):
    lopsided: float = Field(
        0.6,
        ge=0,
        le=0.7,
        description="share of simulated goals in three work areas; 0 is symmetric",
    )
    difference: float = Field(
        0.0, ge=0, le=0.4, description="how far each robot's own areas stray, in half workspaces"
    )


class MatchSettings(LogSettings):
    least_margin: float | None = Field(
        3.0, ge=0, description="standard errors by which the best match must lead any other"
    )
    largest_mismatch: float | None = Field(
        1.0, gt=0, description="held-out distance between matched logs, in standard deviations"
    )


class AdversarialSettings(LogSettings):
    steps: int = Field(8000, ge=1, le=10**7, description="updates of the best start's bases")
    starts: int = Field(24, ge=1, le=1000, description="initial weights that are tried")
    trial_steps: int = Field(100, ge=1, le=10**7, description="updates of each of those")
    critic_steps: int = Field(5, ge=1, le=20, description="critic updates before each")
    batch_size: int = Field(128, ge=2, le=65_536, description="states of each robot in an update")
    learning_rate: float = Field(1e-2, gt=0, le=1, description="Adam's; it decays linearly to 0")
    cycle: float = Field(1.0, ge=0, description="weight of the L1 cycle error")
    dynamics: float = Field(10.0, ge=0, description="weight of the latent dynamics errors")
