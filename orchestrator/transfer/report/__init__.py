"""What the report shows of a transfer grid."""
