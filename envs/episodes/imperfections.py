"""How far an arm and its sensors fall short of ideal ones."""

from pydantic import Field

from envs.data import Data


class Imperfections(Data):
    """All are off by default. Those in radians leave sliding joints exact."""

    sensor_noise: float = Field(
        0.0, ge=0, le=1, description="metres; the deviation of each reading of a task's positions"
    )
    encoder_noise: float = Field(
        0.0, ge=0, le=1, description="radians; the deviation of each reading of a joint"
    )
    joint_offset: float = Field(
        0.0, ge=0, le=1, description="radians; the deviation of each joint's zero, by episode"
    )
    backlash: float = Field(
        0.0, ge=0, le=1, description="radians that a motor turns back before its link follows"
    )
    payload: float = Field(
        0.0, ge=0, le=1000, description="kg on the tool, which the servos do not know of"
    )
    latency: float = Field(
        0.0, ge=0, description="seconds, of any amount, until a command reaches the arm"
    )


IDEAL = Imperfections()
