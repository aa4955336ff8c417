# The default grid: `orchestrate full-grid`, as it stands.
seeds: 1
