"""Failures that a person can act on. The message names the cause and the next step."""


class SquadError(Exception):
    """Bad usage or settings."""

    exit_status = 2


class IncompleteError(SquadError):
    """The work was asked for properly, but could not be done."""

    exit_status = 3
