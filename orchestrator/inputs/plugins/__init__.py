"""Tasks, methods and alignments: the built-in ones by name, and users' own as `module:Class`."""
