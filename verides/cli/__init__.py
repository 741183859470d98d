"""The `verides` command. Each subcommand imports what it needs only when it runs."""

import gc
import io
import os
import sys

from verides.cli.hashing import fix_set_order
from verides.cli.supervising import INTERRUPTED, supervise
from verides.headroom import with_headroom


@with_headroom
def main() -> None:
    try:
        fix_set_order(sys.argv[1:])
        _tune()
        supervise()
        _guard_streams()
        from verides.cli.app import app

        app(prog_name="verides")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        sys.stdout = sys.stderr  # For what a spec prints as Python exits.
        gc.freeze()  # Python would otherwise walk over every object several times as it exits.


def _tune() -> None:
    sys.set_int_max_str_digits(0)  # A model's integers may be long, and must still be shown.
    gc.set_threshold(200_000)  # Terms and IR are many and long-lived, and seldom form cycles.
    gc.freeze()
    if sys.argv[1:2] != ["solve"]:  # Idle threads spin, and their number changes a sum's rounding.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _guard_streams() -> None:
    """A spec is not to wait for input that nobody will type, nor to write among the JSON."""
    if not (sys.stdout and sys.stderr):  # As after `>&-`.
        nowhere = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
        sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    if sys.stdin and not sys.stdin.isatty():
        sys.stdin = io.StringIO()
    if "--json" in sys.argv and sys.__stdout__ and sys.__stderr__:
        sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding)
        os.dup2(2, 1)  # For its child processes and C libraries too.
