"""A robot and a task together, as a controller meets them."""
