"""The networks between a robot's joints and a task module, and their losses."""
