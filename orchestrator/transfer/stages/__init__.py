"""The transfer study's stages. A module's code and imports are in its steps' keys."""
