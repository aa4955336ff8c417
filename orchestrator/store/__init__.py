"""The bytes of a run: files, manifests, tables and weights."""
