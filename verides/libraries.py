"""The native libraries that the core can do without, as it must in a browser."""

_PURPOSES = {
    "llvmlite": ("llvmlite", "machine code needs"),
    "pygraphviz": ("pygraphviz", "laying out a drawing needs"),
    "scipy": ("scipy", "exact solutions, state graphs and some statistics need"),
    "z3": ("z3-solver", "proofs need"),
}


def lacking(error: BaseException) -> str | None:
    """What to tell the user, if the error is that one of them is not installed."""
    if not isinstance(error, ModuleNotFoundError):
        return None
    module = (error.name or "").partition(".")[0]
    return not_installed(module) if module in _PURPOSES else None


def not_installed(module: str) -> str:
    package, purpose = _PURPOSES[module]
    return f"{purpose} {package}, which is not installed (pip install {package})"
