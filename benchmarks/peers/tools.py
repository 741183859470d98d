"""Finds the peers, installs those that pip has, and names their versions and the machine."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

from .processes import BUILD

PINNED = {"Cimba": ("cimba", "0.9.6"), "SimPy": ("simpy", "4.1.2"), "Storm": ("stormpy", "2.0.0")}
ENVIRONMENT = BUILD / "peers"


class Missing(Exception):
    """Says what to install."""


def _said(*command: object) -> str:
    """Empty if the command fails."""
    try:
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.strip()


def _version(python: object, package: str) -> str:
    return _said(python, "-c", f"import importlib.metadata as m; print(m.version({package!r}))")


def find(peer: str, python: str | None) -> tuple[str, str]:
    """The program that runs a peer, and the peer's version."""
    if peer == "SPIN":
        if absent := [name for name in ("spin", "gcc") if not shutil.which(name)]:
            names = " ".join(absent)
            raise Missing(f"PATH lacks {' and '.join(absent)}. On Debian: apt install {names}")
        version = re.search(r"\d+(\.\d+)+", _said("spin", "-V"))
        compiler = _said("gcc", "-dumpfullversion")
        return "spin", f"{version[0] if version else 'of unknown version'} with gcc {compiler}"
    package, pinned = PINNED[peer]
    if python is None:
        python = str(ENVIRONMENT / "bin" / "python")
        if _version(python, package) != pinned:
            _install(python, f"{package}=={pinned}")
    python = os.path.abspath(shutil.which(python) or python)
    if not (found := _version(python, package)):
        raise Missing(f"{python} does not have {package}=={pinned}")
    return python, found


def _install(python: str, requirement: str) -> None:
    print(f"Installing {requirement} in {ENVIRONMENT}", flush=True)
    steps = [] if _version(python, "pip") else [[sys.executable, "-m", "venv", str(ENVIRONMENT)]]
    steps += [[python, "-m", "pip", "install", "-q", "--disable-pip-version-check", requirement]]
    if any(subprocess.run(step).returncode for step in steps):
        raise Missing(f"pip could not install {requirement}")


def memory_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def setting(versions: dict[str, str]) -> str:
    """The hardware and the software, in two sentences."""
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = named[1] if named else platform.machine()
    ours = {name: _version(sys.executable, name) for name in ("verides", "llvmlite", "scipy")}
    software = {"Python": platform.python_version(), **ours, **versions}
    return (
        f"Hardware: one of {os.cpu_count()} cores ({processor}), "
        f"{memory_bytes() / 2**30:.0f} GB of memory, {platform.system()}.\n"
        f"Software: {', '.join(f'{name} {version}' for name, version in software.items())}."
    )
