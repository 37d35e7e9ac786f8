"""How a command fails."""


class CommandError(Exception):
    """Ends the command with this message, no traceback and exit status 1."""
