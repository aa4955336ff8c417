from orchestrator.studies import open_run

__all__ = ["open_run"]
