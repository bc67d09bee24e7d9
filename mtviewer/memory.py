"""How much more memory the process may take. Long jobs size their chunks by it."""

import ctypes
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mtviewer.errors import Refusal

_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) *([kmgt])(i?)b?", re.IGNORECASE)
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUP = Path("/proc/self/cgroup")
_PLANNED_SHARE = 0.8
_M_ARENA_MAX = -8  # from malloc.h

_limit: int | None = None


def parse_size(text: str) -> int:
    """The bytes in a size such as 2GB, 500 MB or 1.5GiB."""
    found = _SIZE.fullmatch(text.strip())
    if found is None:
        raise Refusal(f"'{text}' is not an amount of memory. Write it with its unit, like 2GB or 800MB.")
    number, prefix, binary = found.groups()
    return int(float(number) * (1024 if binary else 1000) ** ("kmgt".index(prefix.lower()) + 1))


@contextmanager
def memory_limit(size: str | int | None) -> Iterator[None]:
    """Keep the whole process within `size`, such as "2GB", or else within the machine's free memory."""
    global _limit
    before, _limit = _limit, parse_size(size) if isinstance(size, str) else size
    try:
        yield
    finally:
        _limit = before


def limit() -> int | None:
    """The bytes that `memory_limit` allows."""
    return _limit


def used() -> int:
    import psutil

    return psutil.Process().memory_info().rss


def release() -> None:
    """Hand freed memory back to the system."""
    _ask_glibc("malloc_trim", ctypes.c_size_t(0))


def share_heap() -> None:
    """Keep later threads on one heap. A thread's own heap keeps up to 64 MB that `release` cannot reach."""
    _ask_glibc("mallopt", _M_ARENA_MAX, 1)


def _ask_glibc(name: str, *arguments: object) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


def free() -> int:
    """The bytes that can be had at all: on this machine, in its container or job, and under the limit."""
    return max(0, min([_system_free(), *_under_limit()]))


def spare() -> int:
    """The bytes that a job should plan with, which leaves other programs a part of what is free."""
    return max(0, min([int(_PLANNED_SHARE * _system_free()), *_under_limit()]))


def _under_limit() -> list[int]:
    return [] if _limit is None else [_limit - used()]


def _system_free() -> int:
    import psutil

    amounts = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            amounts.append(address_space - process.memory_info().vms)
        amounts += _free_in_cgroups()
    return min(amounts)


def _free_in_cgroups() -> Iterator[int]:
    """Docker, Kubernetes and Slurm cap memory this way, and the machine's own figures do not show it."""
    own = Path()
    with suppress(OSError):
        own = Path(_OWN_CGROUP.read_text().partition("0::/")[2].strip())
    for group in (own, *own.parents):
        with suppress(OSError, ValueError, KeyError):  # no such group, or its cap is "max"
            folder = _CGROUPS / group
            cap, taken = (int((folder / name).read_text()) for name in ("memory.max", "memory.current"))
            counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
            yield cap - taken + int(counts["active_file"]) + int(counts["inactive_file"])
