"""The one-file HTML report, and its plots as files for papers."""
