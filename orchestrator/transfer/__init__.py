"""The first study, `orchestrate full-grid`: transfer between robots."""
