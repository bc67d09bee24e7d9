"""The ways in which a job ends early."""

from collections.abc import Collection


class Refusal(Exception):
    """The job cannot be done. The message is for the user: it names the cause, the file and the cure."""


class Cancelled(Exception):
    """The user, or a newer request, stopped the job."""


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise Refusal(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def explain(error: BaseException) -> str | None:
    """What to tell the user about a failure that is no fault of the program, or None if it is one."""
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, MemoryError):
        return f"There is not enough memory. Close other programs, or use less data. {error}".strip()
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    return None
