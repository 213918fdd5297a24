"""The two kinds of failure that a user is told about in a sentence."""


class InputError(ValueError):
    """A file, key or argument is wrong. The message names it and the mend. Exit status 2."""


class RunError(RuntimeError):
    """A check failed or a job could not finish. Exit status 1."""
