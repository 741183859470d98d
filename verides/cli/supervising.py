"""A command works in a child process, so that Ctrl-C and a crash are heard whatever it is doing.

Python sees to a signal only between its own instructions, and LLVM, Z3 or SciPy may be minutes from
the next. The parent does nothing else, and so it can always answer.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from typing import NoReturn

from verides.kernel import limits

BAD_INPUT, INTERRUPTED = 2, 130
_LOOK_SECONDS = 0.1
_GRACE_SECONDS = 0.5
"""For the child to remove a half-written file, and to stop its workers."""
_MOST_OF_THE_MEMORY = 0.9
_PR_SET_PDEATHSIG = 1
_TIDY_SCREEN = "\r\x1b[2K\x1b[?25h"
"""Wipes the progress bar, and shows the cursor."""


def supervise() -> None:
    """Returns only in the child, or where there can be none."""
    if sys.platform != "linux":
        return
    stops = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    stops = {each for each in stops if signal.getsignal(each) != signal.SIG_IGN}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask, child = signal.pthread_sigmask(signal.SIG_BLOCK, {*stops, signal.SIGCHLD}), 0
    with suppress(OSError):
        child = os.fork()
        if not child:
            _become_child(signal.SIGINT in stops)
    if child:
        _attend(child, stops)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _become_child(hears_ctrl_c: bool) -> None:
    _end_with_parent()
    os.register_at_fork(after_in_child=_end_with_parent)
    if hears_ctrl_c:
        signal.signal(signal.SIGINT, _unwind)
    # Any handler lets the kernel's watchdog into a huge power, a regular expression or a sleep.
    signal.signal(signal.SIGURG, lambda number, frame: None)
    signal.siginterrupt(signal.SIGURG, False)


def _end_with_parent() -> None:
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def _unwind(number: int, frame: object) -> NoReturn:
    """In silence, since libraries print what they cannot raise. The parent has the last word."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if not os.environ.get("VERIDES_TRACEBACK"):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    raise KeyboardInterrupt


def _attend(child: int, stops: set[signal.Signals]) -> NoReturn:
    assert sys.platform == "linux"
    stopped_by, deadline = 0, float("inf")
    most_bytes = _MOST_OF_THE_MEMORY * limits.machine_bytes()
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        heard = signal.sigtimedwait({*stops, signal.SIGCHLD}, _LOOK_SECONDS)
        if heard and heard.si_signo in stops and not stopped_by:
            stopped_by, deadline = heard.si_signo, time.monotonic() + _GRACE_SECONDS
            os.kill(child, signal.SIGINT)
        elif not heard or stopped_by:
            must_end = time.monotonic() > deadline or limits.resident_bytes(child) > most_bytes
            os.kill(child, signal.SIGKILL if must_end else signal.SIGURG)
    status = 128 + stopped_by if stopped_by else os.waitstatus_to_exitcode(ended[1])
    if -status in stops:
        status = 128 - status
    if status == INTERRUPTED:
        _say("Interrupted.")
    elif status < 0:
        _say(f"Error: {_fate(-status)}")
    os._exit(BAD_INPUT if status < 0 else status)


def _fate(number: int) -> str:
    if number == signal.SIGKILL:
        return (
            "the command was killed, most likely for want of memory. Look for something in the "
            "model that grows without end, or try a smaller one."
        )
    return (
        f"the command was stopped by the system: {signal.strsignal(number)}. To see where, run it "
        "again with PYTHONFAULTHANDLER=1."
    )


def _say(text: str) -> None:
    with suppress(OSError):
        os.write(2, f"{_TIDY_SCREEN if os.isatty(2) else ''}{text}\n".encode())
