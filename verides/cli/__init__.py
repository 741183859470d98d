"""The `verides` command. Each subcommand imports what it needs only when it runs."""

import gc
import os
import sys

from verides.cli.hashing import fix_set_order


def main() -> None:
    fix_set_order(sys.argv[1:])
    sys.set_int_max_str_digits(0)  # A model's integers have no bound, and must still be shown.
    gc.set_threshold(200_000)  # Terms and IR are many and long-lived, and seldom form cycles.
    gc.freeze()
    if sys.argv[1:2] != ["solve"]:  # Idle threads spin, and their number changes a sum's rounding.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from verides.cli.app import app

    try:
        app(prog_name="verides")
    finally:
        gc.freeze()  # Python would otherwise walk over every object several times as it exits.
