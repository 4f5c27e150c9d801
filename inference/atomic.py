"""Writing files so that a reader never sees half of one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError


@contextmanager
def written_atomically(target: Path) -> Iterator[Path]:
    """Give a temporary path for a file or folder, and rename it to `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        yield staging / target.name
        (staging / target.name).replace(target)
    except SafetensorError as error:  # which is how it reports a full disk
        raise OSError(f"{target} could not be written: {error}") from error
    finally:
        shutil.rmtree(staging)
