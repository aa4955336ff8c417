"""Every use of Ray's and RLlib's hooks."""
