"""Runs a side's commands on one core, within its limits, and counts what they used."""

import os
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).parents[2]
BUILD = PROJECT / "build" / "bench"
THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA")


class RanOut(Exception):
    """Of time or memory, as the message says."""


class Failed(Exception):
    """A side gave no answer, or a wrong one."""


@dataclass
class Meter:
    """One turn of one side. Its commands share the limits, and their times add up."""

    folder: Path
    deadline: float
    most_bytes: float
    seconds: float = 0.0
    peak_bytes: int = 0

    def run(self, *command: object, passing: tuple[int, ...] = (0,)) -> str:
        """What the command printed."""
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                [str(word) for word in command],
                cwd=self.folder,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                process_group=0,
            )
            try:
                self._watch(process.pid)
            finally:
                os.killpg(process.pid, signal.SIGKILL)  # Harmless if it has ended.
                _, status, used = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
                self.seconds += used.ru_utime + used.ru_stime
                self.peak_bytes = max(self.peak_bytes, used.ru_maxrss * 1024)
            output.seek(0)
            errors.seek(0)
            if process.returncode not in passing:
                last_words = (errors.read() or output.read()).strip().rpartition("\n")[2]
                raise Failed(f"status {process.returncode}: {last_words}")
            return output.read()

    def _watch(self, pid: int) -> None:
        ending = os.pidfd_open(pid)
        try:
            while not select.select([ending], [], [], 0.2)[0]:
                pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
                if pages * os.sysconf("SC_PAGE_SIZE") > self.most_bytes:
                    raise RanOut("memory")
                if time.monotonic() > self.deadline:
                    raise RanOut("time")
        finally:
            os.close(ending)

    def _environment(self) -> dict[str, str]:
        """Python's bytecode is kept, as after an install. Every other cache starts empty."""
        return {
            **os.environ,
            **{f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS},
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(BUILD / "bytecode"),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "NUMBA_CACHE_DIR": str(self.folder / "cache"),
        }


def keep_to_one_core() -> None:
    """This process, and all that it starts."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
