"""The exception tree. Every message names the file, the cause and the remedy."""


class KeenlensError(Exception):
    """A job failed."""


class UsageError(KeenlensError, ValueError):
    """The call itself is wrong: an unknown name, or a value out of range."""


class DataError(KeenlensError):
    """The data set cannot be used as it is."""


class PictureError(DataError):
    """One picture cannot be read. The message is the reason, without the path."""


class ModelError(KeenlensError):
    """A model file or its weights cannot be used."""


class TrainingError(KeenlensError):
    """A network did not learn."""


class OutputError(KeenlensError):
    """A result cannot be written where it was asked for."""
