import os
import subprocess
import sys

SCRIPT = """
import sys
from envs.robots.arm import builtin_arm
from envs.robots.placement import place
from envs.tasks import TASKS
from pipelines.body import Body
from pipelines.training.settings import TrainSettings
from pipelines.training.train import train
from rllib_models.bases.interface import JointBases

robot = place(builtin_arm("panda"))
ppo = {"steps": 400, "batch_size": 200}
settings = TrainSettings(ppo=ppo, validations=1, validation_episodes=2)
trained = train(TASKS["ball-catch"], Body(robot, JointBases(robot)), "unaware", 0, settings, 10)
print(len(trained.curve), sys.modules["ray"].is_initialized())
print(sorted({"jax", "tensorflow", "torch._dynamo"} & set(sys.modules)))
"""


def test_training_starts_no_ray_and_imports_no_other_framework():
    # With this, a call that would start Ray fails instead.
    env = os.environ | {"RAY_ENABLE_AUTO_CONNECT": "0"}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=env, capture_output=True, text=True)
    assert done.stdout == "2 False\n[]\n", done.stderr
