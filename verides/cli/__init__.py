"""The `verides` command. Each subcommand imports what it needs only when it runs."""

import sys

from verides.cli.hashing import fix_set_order


def main() -> None:
    fix_set_order(sys.argv[1:])
    from verides.cli.app import app

    app(prog_name="verides")
