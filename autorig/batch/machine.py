"""How many cores and how much memory this process may use, also inside a container or a scheduler's job."""

import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_MEGABYTE = 1024**2
_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_A_WORKER = 450 * _MEGABYTE  # at its peak, on an ordinary head
_TEXT_ENDINGS = (".obj", ".off", ".xyz", ".stl")


def memory_for(name: str, size: int) -> int:
    """The bytes that a worker may need for a mesh file of this name and size. Indexed binary formats swell most."""
    return _A_WORKER + size * (15 if name.lower().endswith(_TEXT_ENDINGS) else 45)


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _groups("cpu"):
        quota = _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us") + _numbers(
            group / "cpu.cfs_period_us"
        )
        if len(quota) == 2:
            cores = min(cores, math.ceil(quota[0] / quota[1]))
    return max(cores, 1)


def usable_memory() -> int:
    """Bytes, with some left for the rest of the machine."""
    import psutil

    free = int(psutil.virtual_memory().available)
    for group in _groups("memory"):
        for limit in _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes"):
            free = min(free, limit - _held(group))
    return int(0.85 * free)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of Linux's control groups that bind this process, in either version's layout."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = PurePosixPath(name.lstrip("/"))
            yield from (_GROUPS / controllers / place for place in (group, *group.parents))


def _held(group: Path) -> int:
    """What a group uses besides its file cache, which it would give back."""
    facts = dict(line.split()[:2] for line in _text(group / "memory.stat").splitlines())
    return int(facts.get("anon") or facts.get("total_rss") or 0)


def _numbers(path: Path) -> list[int]:
    """No limit is written as "max" or -1."""
    return [int(word) for word in _text(path).split() if word.isdigit()]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
