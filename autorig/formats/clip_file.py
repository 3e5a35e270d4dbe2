"""Makes one output file appear whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from autorig.errors import AutorigError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path` to write to. If the block succeeds, that file becomes `path`."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".autorig-partial-{secrets.token_hex(6)}{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        yield partial
        partial.replace(target)
    except OSError as error:
        raise AutorigError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
