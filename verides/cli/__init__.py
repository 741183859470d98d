"""The `verides` command. Each subcommand imports what it needs only when it runs."""

import sys

from verides.cli.hashing import fix_set_order


def main() -> None:
    fix_set_order(sys.argv[1:])
    sys.set_int_max_str_digits(0)  # A model's integers have no bound, and must still be shown.
    from verides.cli.app import app

    app(prog_name="verides")
