"""What to run and where. The Python API is in `orchestrator.api`."""
