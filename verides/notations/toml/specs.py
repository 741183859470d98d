"""What every TOML spec has, whichever notation its model is in."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from verides.authoring.keywords import RUN_SETTINGS
from verides.checkpoints.lasting import note_wording
from verides.files.inputs import MOST_NAMES
from verides.kernel.model import Model
from verides.kernel.spelling import hint
from verides.notations.about import About, Misstated, stated
from verides.notations.addresses import readdressed
from verides.notations.expressions import Vocabulary
from verides.notations.expressions.folding import one_allowance
from verides.notations.expressions.vocabulary import normal
from verides.notations.spec import Spec
from verides.notations.toml import (
    acd,
    cyclone,
    eventgraphs,
    experiments,
    flows,
    idef0,
    nets,
    networks,
)
from verides.notations.toml.parameters import Parameters
from verides.notations.toml.tables import Table, Value, opened

VERSION = 1


class Notation(NamedTuple):
    keys: tuple[str, ...]
    """Its own keys at the top of the file."""
    read: Callable[[Table, Vocabulary, dict[str, Any]], Model[Any]]
    """Of the top table, the parameters, and the keywords `name`, `until`, `warmup` and `reps`."""


NOTATIONS: Mapping[str, Notation] = {
    "source": Notation(flows.KEYS, flows.read),
    "station": Notation(networks.KEYS, networks.read),
    "place": Notation(nets.KEYS, nets.read),
    "subnet": Notation(nets.KEYS, nets.read),
    "vertex": Notation(eventgraphs.KEYS, eventgraphs.read),
    "box": Notation(idef0.KEYS, idef0.read),
    "combi": Notation(cyclone.KEYS, cyclone.read),
    "entity": Notation(acd.KEYS, acd.read),
}
"""By the key that tells it. The first whose key is in the file applies."""
_KEYS = ("version", "name", "description", "time_unit", "about", "parameters")
_STRAYS = (*RUN_SETTINGS, "time_unit", "resolution", "may_deadlock")
"""Keys of the spec, which no thing in a model is likely to be named."""


@one_allowance()
def read(path: Path, given: Mapping[str, Any]) -> Spec:
    root = opened(path)
    _vet_version(root)
    notation = _notation(root)
    root.document.top_keys.extend([*notation.keys, *_KEYS, *experiments.KEYS])
    top = root.table(root.document.top_keys)
    _vet_tables(top)
    parameters = Parameters(top.within("parameters"), given)
    names = parameters.names
    texts: dict[str, Any] = {"name": path.stem} | top.read(
        name=Value.text, description=Value.text, time_unit=Value.text
    )
    keywords = {"name": texts["name"]} | experiments.settings(top, names)
    with root.blamed():
        model = notation.read(top, names, keywords)
    others = {name: value for name, value in given.items() if name not in parameters.values}
    defaults = {**getattr(model.origin, "parameters", {}), **parameters.defaults}
    model, addressed = readdressed(model, others, str(path), parameters.values)
    changed = parameters.changed | addressed
    aside = (*_KEYS, *experiments.KEYS)
    wording = {key: value.data for key, value in root.entries().items() if key not in aside}
    note_wording(model, (wording, parameters.values | addressed))
    listed, notes = experiments.read(top, names, list(changed), parameters.inputs)
    return Spec(
        model=model,
        path=path,
        parameters=parameters.values | addressed,
        changed=changed,
        defaults={name: defaults[name] for name in changed if name in defaults},
        about=_about(top),
        experiments=listed,
        notes=notes,
        cautions=tuple(
            f"nothing in the spec uses the parameter {name}, so setting it changes nothing"
            for name in parameters.changed
            if _mentions(root.data)[normal(name)] == 1
        ),
        **texts,
    )


def _vet_tables(top: Table) -> None:
    """Those whose keys are the modeller's own, where a slip would pass for a name."""
    for kind, table in top.items():
        if not isinstance(table.data, dict) or kind in ("experiment", "experiments", "about"):
            continue
        if len(table.data) > MOST_NAMES:
            raise table.refusal(f"{table.title} has over {MOST_NAMES:,} entries")
        for name, value in table.entries().items():
            is_plain = not isinstance(value.data, dict | list)
            if name in _STRAYS and is_plain and _mentions(top.whole.data)[name] == 1:
                raise value.refusal(
                    f"`{name}` stands under [{kind}], where nothing uses it. "
                    "The spec's own keys go above the first [table]"
                )


def _mentions(data: Any) -> Counter[str]:
    """How often each word stands in the keys and the text of a file."""

    def texts(part: Any) -> Iterator[str]:
        if isinstance(part, str):
            yield part
        elif isinstance(part, dict | list):
            for inner in (*part, *part.values()) if isinstance(part, dict) else part:
                yield from texts(inner)

    return Counter(re.findall(r"\w+", normal(" ".join(texts(data)))))


def _about(top: Table) -> About:
    entries = top.within("about")
    try:
        return stated({key: value.data for key, value in entries.items()})
    except Misstated as error:
        raise entries[error.key].refusal(str(error)) from None


def _vet_version(root: Value) -> None:
    if (version := root.entries().get("version")) is None:
        return
    if type(version.data) is not int or version.data < 1:
        raise version.misfit(f"the number of the format, such as {VERSION}")
    if version.data > VERSION:
        raise version.refusal(
            f"this spec is in version {version.data} of the format, and this release reads up to "
            f"{VERSION}. Upgrade verides"
        )


def _notation(root: Value) -> Notation:
    entries = root.entries()
    for key, notation in NOTATIONS.items():
        if key in entries:
            return notation
    for key, value in entries.items():
        if key not in _KEYS and (mend := hint(key.lower(), NOTATIONS)):
            raise value.refusal(f"the spec has no key `{key}`.{mend}")
    tables = ", ".join(f"[{key}.NAME]" for key in NOTATIONS)
    raise root.refusal(
        f"the spec describes no model: it needs one of {tables}. `verides new` writes a starter"
    )
