"""Which states of two robots correspond, found from logs that were never paired."""
