"""The error that every part of the reader raises."""


class DescriptionError(ValueError):
    """The file does not describe an arm that can be used."""
