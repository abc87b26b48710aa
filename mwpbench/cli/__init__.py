"""The `mwpbench` command. Each subcommand is a thin layer over the Python API."""

import io
import os
import signal
import sys
from collections.abc import Sequence

from mwpbench.cli.output import show
from mwpbench.cli.parser import parse_arguments
from mwpbench.errors import MwpbenchError, describe
from mwpbench.garbage import rare_collections

_BAD_INPUT, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141


def run() -> int:
    """Run `main` as a process of its own, which is what the command does."""
    with rare_collections():
        return main()


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal that lacks Δ still gets its table
    arguments = parse_arguments(argv)
    # Either signal unwinds the stack, which lets a sweep stop its jobs.
    stops = {
        s: signal.signal(s, signal.default_int_handler) for s in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        status: int = arguments.command(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        show(
            "\nInterrupted. Finished runs are kept: the same command does the rest.",
            file=sys.stderr,
        )
        return _INTERRUPTED
    except BrokenPipeError:  # as in `mwpbench data export toy | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (MwpbenchError, OSError) as error:
        show(f"error: {describe(error)}", file=sys.stderr)
        return _BAD_INPUT
    finally:
        for stop, handler in stops.items():
            signal.signal(stop, handler)
