"""File locks that end with their process, and so tell running work from killed work.

Some cluster file systems have none. filelock would then fail, or leave a marker file that outlives
a killed job. Here work goes on unlocked: at worst it is done twice, and it still counts once.
"""

import errno
import fcntl
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_logger = logging.getLogger(__name__)
_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_POLL_SECONDS = 0.1


@contextmanager
def holding(lock: Path, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait for a lock and hold it. `while_waiting` is called meanwhile, and may raise."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("ab") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except (BlockingIOError, PermissionError):
                while_waiting()
                time.sleep(_POLL_SECONDS)
            except OSError as error:
                if error.errno not in _UNSUPPORTED:
                    raise
                _logger.warning("%s cannot be locked (%s).", lock, error.strerror)
                break
        yield


def is_held(lock: Path) -> bool:
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
