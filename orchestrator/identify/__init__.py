"""What is particular to `orchestrate identify`: its settings, plan, steps and tables."""
