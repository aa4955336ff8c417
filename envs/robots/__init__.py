"""Arms: their data, kinematics, descriptions and mounts."""
