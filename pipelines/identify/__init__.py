"""The stages of the second study: a universal policy with online system identification."""
