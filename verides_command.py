"""Starts the `verides` command. It is outside the package, so that it runs before that loads."""

import signal


def main() -> None:
    heard = signal.getsignal(signal.SIGINT)
    if heard is signal.default_int_handler:  # Nothing needs tidying yet, so Ctrl-C just ends it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from verides import cli

    signal.signal(signal.SIGINT, heard)
    cli.main()
