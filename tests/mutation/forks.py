"""Tests that run in a fork of a warm pytest session, with one mutant in place."""

import _thread
import ast
import gc
import math
import os
import pickle
import resource
import signal
import sys
import time
import types
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path

from tests.mutation.operators import units

KERNEL = "verides/kernel"
MEMORY = 3 * 2**30
IMPORT = "import verides"
"""Stands for a test, where a mutant stops the package from loading."""


def forked(work, *args):
    """All that the generator `work` yields in a child, up to its end or its death."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            with open(writing, "wb", buffering=0) as pipe:
                for item in work(*args):
                    pipe.write(pickle.dumps(item))
        finally:
            os._exit(0)
    os.close(writing)
    told = []
    with open(reading, "rb") as pipe:
        while pipe.peek(1):
            told.append(pickle.load(pipe))
    os.waitpid(child, 0)
    return told


def allow(seconds):
    """The process dies once it has used this much more processor time."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.alarm(math.ceil(60 * seconds))  # For a hang that uses none.


def keep_the_watchdog_asleep():
    """Its thread goes by the wall clock, so on a busy machine it could fail a test unprovoked."""
    _thread.start_new_thread = lambda function, args: None


def run(item):
    item.session._setupstate.setup(item)
    item.runtest()
    item.session._setupstate.teardown_exact(None)


class Tracing:
    """Notes the kernel's lines that run inside a function, and whether the compiler does."""

    def __init__(self):
        self.lines, self.compiles = set(), False
        self.kernel, self.root = str(Path(KERNEL).resolve()), len(os.getcwd()) + 1

    def __enter__(self):
        sys.settrace(self.call)
        return self

    def __exit__(self, *error):
        sys.settrace(None)

    def call(self, frame, event, arg):
        file = frame.f_code.co_filename
        if file.startswith(self.kernel):
            return self.line if frame.f_code.co_flags & 1 else None
        self.compiles |= "verides/compiler" in file

    def line(self, frame, event, arg):
        self.lines.add((frame.f_code.co_filename[self.root :], frame.f_lineno))
        return self.line


def surveyed(item, longest):
    """A test's time and lines, if it passes alone and soon.

    The compiler reads the kernel's text, where no mutant is, so a test that compiles is left out:
    it would kill mutants only because the two engines had been given different kernels.
    """
    allow(longest)
    began = time.process_time()
    with Tracing() as tracing:
        run(item)
    if not tracing.compiles:
        yield time.process_time() - began, tracing.lines


def live_functions():
    found = {}
    for each in gc.get_objects():
        if type(each) is types.FunctionType:
            code = each.__code__
            found.setdefault((code.co_filename, code.co_firstlineno, code.co_name), []).append(each)
    return found


def patch(mutant, unit, functions):
    """Give the function that is already loaded the code of `unit`."""
    file, body = str(Path(mutant.file).resolve()), unit
    if mutant.owner:
        body = ast.copy_location(ast.ClassDef(**vars(mutant.owner) | {"body": [unit]}), unit)
    code = compile(ast.Module([body], []), file, "exec")
    for name in [mutant.owner.name, unit.name] if mutant.owner else [unit.name]:
        code = next(c for c in code.co_consts if getattr(c, "co_name", None) == name)
    for function in functions[file, code.co_firstlineno, code.co_name]:
        function.__code__ = code


def forget_the_package(mutant, unit):
    """The next import of verides loads it afresh, with `unit` in place."""
    file = Path(mutant.file).resolve()
    tree = ast.parse(file.read_text(encoding="utf-8"))
    for old, owner in list(units(tree)):
        if old.lineno == unit.lineno and type(old) is type(unit):
            body = (owner or tree).body
            body[body.index(old)] = unit
    code, get_code = compile(tree, str(file), "exec"), SourceFileLoader.get_code
    SourceFileLoader.get_code = lambda self, name: (
        code if self.path == str(file) else get_code(self, name)
    )
    for name in [name for name in sys.modules if name.startswith(("verides", "tests."))]:
        del sys.modules[name]


def trial(session, tests, costs, budget, afresh):
    """Yields each test's name before it runs, and None if all that the budget allows pass."""
    items = {item.nodeid: item for item in session.items}
    if afresh:
        allow(5)
        yield IMPORT
        import_module("verides")
        items = {}
    for name in tests:
        yield name
        if name not in items:
            allow(5)
            items |= {i.nodeid: i for i in session.perform_collect([name.partition("::")[0]])}
            if name not in items and not session.testsfailed:
                continue  # The mutant has changed its id.
        allow(0.5 + 5 * costs[name])
        began = time.process_time()
        run(items[name])
        if (budget := budget - (time.process_time() - began)) < 0:
            break
    yield None
