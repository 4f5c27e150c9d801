"""Writing files so that a reader never sees half of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors import SafetensorError


@contextmanager
def written_atomically(target: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Give a temporary path for a file or folder, and rename it to `target` if the block succeeds.

    The path lies beside the target, or in `scratch`, which must be on the same disk.
    """
    (scratch := scratch or target.parent).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=scratch) as staging:
        try:
            yield (draft := Path(staging, target.name))
        except SafetensorError as error:  # which is how it reports a full disk
            raise OSError(f"{target} could not be written: {error}") from error
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)
