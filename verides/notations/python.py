"""Python specs: a file that defines `model` and, if it likes, `experiment` or `experiments`."""

from __future__ import annotations

import hashlib
import importlib
import inspect
import linecache
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from itertools import chain, islice
from pathlib import Path
from types import ModuleType
from typing import Any

from attrs import evolve

from verides.experiments import Expect, ExpectTable, Experiment
from verides.kernel.fields import brief
from verides.kernel.model import Model
from verides.kernel.watchdog import watched
from verides.notations.about import About, Misstated, stated
from verides.notations.addresses import readdressed
from verides.notations.failures import described
from verides.notations.parameters import differs, interpreted
from verides.notations.spec import ONLY_EXPERIMENT, Spec, SpecError, set_aside, unknown

__all__ = ["ONLY_EXPERIMENT", "read"]

_BINDS_MODEL = re.compile(rb"(def +)?model\b *[=:(]")
_MOST_SEARCHED = 100
"""Of the items of a list, which may be a spec's data."""
_neighbours: set[str] = set()
"""The modules that the last spec imported from its own folder."""


@watched(lambda path, _: f"loading {path}", allowance=2)
def read(path: Path, given: Mapping[str, Any]) -> Spec:
    with _running(path):
        module = _executed(path)
        if not hasattr(module, "model"):
            raise SpecError(_no_model(path, module))
        declared = {} if isinstance(module.model, Model) else _declared(path, module.model)
        parameters = _filled(path, declared, given)
        model = module.model(**parameters) if callable(module.model) else module.model
        if not isinstance(model, Model):
            raise _unfit(path, "must return a vd.Model", model)
        others = {name: value for name, value in given.items() if name not in declared}
        defaults = {**getattr(model.origin, "parameters", {})}
        defaults |= {n: p.default for n, p in declared.items() if p.default is not p.empty}
        model, addressed = readdressed(model, others, str(path), declared)
        changed = {
            name: parameters[name]
            for name in given
            if name in declared and differs(parameters[name], declared[name].default)
        } | addressed
        experiments, notes = _experiments(path, module, parameters, changed)
        about = _about(path, module)
    return Spec(
        model=model,
        name=path.stem if model.name == "model" else model.name,
        description=inspect.cleandoc(module.__doc__ or ""),
        path=path,
        time_unit=str(getattr(module, "time_unit", "")),
        parameters=parameters | addressed,
        changed=changed,
        defaults={name: defaults[name] for name in changed if name in defaults},
        about=about,
        experiments=experiments,
        notes=notes,
    )


def _about(path: Path, module: ModuleType) -> About:
    given = getattr(module, "about", {})
    try:
        return stated(given)
    except Misstated as error:
        raise SpecError(f"{path}: {error}") from None


def _executed(path: Path) -> ModuleType:
    """Compiled afresh: Python's bytecode cache misses an edit made within the same second."""
    file = str(path.resolve())
    name = f"_spec_{hashlib.sha256(file.encode(errors='replace')).hexdigest()[:12]}"
    module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, file), origin=file))
    module.__file__ = file
    sys.modules[module.__name__] = module  # Annotations are resolved through it.
    linecache.cache.pop(file, None)
    exec(compile(path.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def _running(path: Path) -> Iterator[None]:
    """Let a spec import its neighbours, and turn whatever it raises into one placed message."""
    folder = path.resolve().parent
    own = str(folder) not in sys.path
    if own:
        _forget_neighbours()
        sys.path.append(str(folder))  # Last, or a spec named queue.py would hide Python's own.
    known = set(sys.modules)
    try:
        yield
    except SpecError:
        raise
    except (Exception, SystemExit) as error:
        raise SpecError(described(error, path)) from error
    finally:
        if own:
            sys.path[:] = [entry for entry in sys.path if entry != str(folder)]
            _neighbours.update(n for n in sys.modules.keys() - known if _lives_in(folder, n))


def _lives_in(folder: Path, name: str) -> bool:
    file = getattr(sys.modules[name], "__file__", None)
    top = folder / name.partition(".")[0]
    if not file or top.name == "verides":
        return False
    return Path(str(file)).is_relative_to(top) or file == f"{top}.py"


def _forget_neighbours() -> None:
    """Two specs may each have a `data.py` beside them, and must not be handed each other's."""
    while _neighbours:
        sys.modules.pop(_neighbours.pop(), None)
    importlib.invalidate_caches()


def _no_model(path: Path, module: ModuleType) -> str:
    own = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    built = [name for name, value in own.items() if isinstance(value, Model)]
    near = built or get_close_matches("model", own, 1)
    if near:
        mend = f"Add `model = {near[0]}`."
    elif own:
        mend = "Define it at the top level, outside any function or `if`."
    else:
        mend = "`verides new` writes a spec to start from."
    return f"{path} does not define `model`: a vd.Model, or a function that returns one. {mend}"


def _unfit(path: Path, rule: str, given: object) -> SpecError:
    """Placed at the last line of the top level that binds `model`."""
    lines = enumerate(path.read_bytes().splitlines(), 1)
    found = [f":{number}" for number, line in lines if _BINDS_MODEL.match(line)]
    mend = "Build one with `vd.Model(...)`, or with a notation such as `Flow(...)`."
    if given is None:
        mend = "Is a `return` missing?"
    elif isinstance(given, tuple) and len(given) == 1:
        mend = "Drop the comma after it."
    return SpecError(f"{path}{''.join(found[-1:])}: `model` {rule}, not {brief(given)}. {mend}")


def _declared(path: Path, build: object) -> dict[str, inspect.Parameter]:
    if not callable(build) or build is Model:
        raise _unfit(path, "is a vd.Model or a function", build)
    parameters = inspect.signature(build).parameters.items()
    return {n: p for n, p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def _filled(
    path: Path, declared: Mapping[str, inspect.Parameter], given: Mapping[str, Any]
) -> dict[str, Any]:
    values = {}
    for name, parameter in declared.items():
        required = parameter.default is parameter.empty
        if required and name not in given:
            for typo in get_close_matches(name, given.keys() - declared.keys(), 1):
                raise SpecError(unknown("parameter", typo, str(path), declared))
            raise SpecError(f"{path} needs a value for {name}: give {name}=VALUE, or a default")
        default = None if required else parameter.default
        values[name] = interpreted(name, given.get(name, default), default, parameter.annotation)
    return values


def _experiments(
    path: Path, module: ModuleType, parameters: Mapping[str, Any], changed: Mapping[str, Any]
) -> tuple[dict[str, Experiment], tuple[str, ...]]:
    names = [name for name in ("experiment", "experiments") if hasattr(module, name)]
    if not names:
        _refuse_strays(path, module, ())
        return {}, ()
    if len(names) > 1:
        raise SpecError(f"{path} defines both `experiment` and `experiments`: keep one")
    found, followed = getattr(module, names[0]), {}
    is_made = callable(found)
    if is_made:
        followed = _wanted(path, names[0], found, parameters)
        found = found(**followed)
    named = {ONLY_EXPERIMENT: found} if isinstance(found, Experiment) else found
    if not isinstance(named, Mapping) or not all(
        isinstance(name, str) and isinstance(each, Experiment) for name, each in named.items()
    ):
        raise SpecError(
            f"{path}: `{names[0]}` must be a vd.Experiment or a dict of them by name, not {found!r}"
        )
    if not is_made:  # A function may use an expectation only for some parameters.
        _refuse_strays(path, module, named.values())
    ignored = [name for name in changed if name not in followed]
    if not (ignored and any(each.expect or each.table for each in named.values())):
        return dict(named), ()
    note = set_aside(ignored)
    if all(name in parameters for name in ignored):
        note += f" Make `{names[0]}` a function of that parameter to keep them."
    return {name: evolve(each, expect={}, table=None) for name, each in named.items()}, (note,)


def _refuse_strays(path: Path, module: ModuleType, used: Iterable[Experiment]) -> None:
    """What is expected under another name would be skipped, and a report would pass."""
    used = list(used)
    known = [each for experiment in used for each in _expectations(experiment)]
    names = [name for name in vars(module) if not name.startswith("_")]
    near = [] if used else get_close_matches("experiments", names, cutoff=0.8)
    for name in names:
        value = getattr(module, name)
        is_misspelt = name in near and (inspect.isfunction(value) or isinstance(value, Experiment))
        if is_misspelt or any(each not in known for each in _expectations(value)):
            raise SpecError(
                f"{path}: `{name}` would be ignored, since only `experiment` or `experiments` is "
                f"read, as in experiment = vd.Experiment(expect=...). If that is meant, call it "
                f"`_{name}`."
            )


def _expectations(value: object, depth: int = 3) -> Iterator[Expect | ExpectTable]:
    if isinstance(value, Expect | ExpectTable):
        yield value
    elif isinstance(value, Experiment):
        yield from filter(None, chain([value.table], *value.expect.values()))
    elif depth and isinstance(value, dict | list | tuple):
        for each in islice(value.values() if isinstance(value, dict) else value, _MOST_SEARCHED):
            yield from _expectations(each, depth - 1)


def _wanted(
    path: Path, name: str, function: Callable[..., Any], parameters: Mapping[str, Any]
) -> dict[str, Any]:
    """The model's parameters that `function` asks for."""
    asked = inspect.signature(function).parameters.values()
    for parameter in asked:
        if parameter.name not in parameters and parameter.kind is not parameter.VAR_KEYWORD:
            fault = unknown("parameter", parameter.name, "`model`", parameters)
            raise SpecError(f"{path}: `{name}` takes the model's parameters, but {fault}")
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in asked):
        return dict(parameters)
    return {parameter.name: parameters[parameter.name] for parameter in asked}
