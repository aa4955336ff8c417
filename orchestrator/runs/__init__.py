"""A run's grids: their records, tables and statistics. It knows no study."""
