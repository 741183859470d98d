"""The `verides` command. Each subcommand imports what it needs only when it runs."""

import gc
import os
import sys

from verides.cli.hashing import fix_set_order


def main() -> None:
    fix_set_order(sys.argv[1:])
    sys.set_int_max_str_digits(0)  # A model's integers have no bound, and must still be shown.
    gc.set_threshold(50_000)  # Terms and IR are many and long-lived, and seldom form cycles.
    if sys.argv[1:2] == ["report"]:  # Idle threads spin, and their number changes a sum's rounding.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from verides.cli.app import app

    app(prog_name="verides")
