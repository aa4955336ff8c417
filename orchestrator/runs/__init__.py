"""A run's grids: their records, status, tables, statistics and exports. It knows no study."""
