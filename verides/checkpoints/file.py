"""The checkpoint file: writing it whole, and refusing one that cannot be trusted."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from attrs import frozen

from verides.checkpoints import identity
from verides.checkpoints.owners import is_foreign, owned
from verides.checkpoints.reach import Reach
from verides.checkpoints.snapshots import Inspection, snapshot_from, snapshot_json
from verides.checkpoints.values import Packer, Unpacker
from verides.collecting import without_collecting
from verides.files import stored
from verides.files.stored import File, member
from verides.files.writing import vet_folder, write_atomically
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot

S = TypeVar("S")
FORMAT = stored.Format("verides checkpoint", 1, "a checkpoint, as `verides run --save` writes")
_SOURCES = (".py", ".toml", ".pnml", ".xml", ".tapn", ".apnml", ".csv")
_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Writer:
    """Make it before the run, which an impure model's globals outlive."""

    def __init__(self, path: File, model: Model[Any], parameters: Mapping[str, str]) -> None:
        self.path, self._parameters = path, dict(parameters)
        target = Path(path)
        if target.is_dir():
            raise ModelError(f"{path} is a folder: name a file for the checkpoint")
        if target.suffix.lower() in _SOURCES and target.exists():
            raise ModelError(f"a checkpoint would overwrite {path}: name another file")
        vet_folder(path)
        with without_collecting():
            self._model, self._reach = identity.model_json(model), Reach(model)

    @contextmanager
    def packing(self, snapshot: Snapshot[Any]) -> Iterator[tuple[dict[str, Any], Packer]]:
        """One run's entry, as plain data. More can be added to it until the block ends."""
        packer = Packer(self._reach)
        with without_collecting():
            try:
                run = snapshot_json(snapshot, packer)
            except AttributeError as error:
                raise ModelError(f"a record has a field with no value ({error})") from None
            yield run, packer
        run |= {"names": packer.names, "rows": packer.rows}

    def write(self, runs: Sequence[dict[str, Any]], **others: Any) -> None:
        labels = {label for run in runs for _, label, _ in run["positions"]}
        libraries = (name for name in ("verides", "numpy", "scipy") if name in sys.modules)
        data = {
            **FORMAT.header,
            "model": self._model,
            "parameters": self._parameters,
            "streams": identity.probes(self._reach, labels),
            "made_with": {name: sys.modules[name].__version__ for name in libraries},
            **others,
            "runs": runs,
        }
        members = _spelt(data)
        members["checksum"] = json.dumps(_checksum(members))
        lines = ",\n".join(f'"{key}": {text}' for key, text in members.items())
        try:
            write_atomically(self.path, f"{{\n{lines}\n}}\n")
        except OSError as error:
            raise ModelError(str(error.strerror)) from None


@frozen(repr=False)
class Checkpoint:
    """A file that is whole and of a known version. It has not yet met a model."""

    path: File
    data: dict[str, Any]

    def __repr__(self) -> str:
        return f"<Checkpoint {str(self.path)!r}>"

    @property
    def parameters(self) -> dict[str, str]:
        """Those that were set, as they would be typed."""
        return stored.texts(self.data, "parameters")

    @property
    def notes(self) -> dict[str, Any]:
        return dict(self.data.get("notes", {}))

    @contextmanager
    def reading(self) -> Iterator[None]:
        with stored.naming(self.path), without_collecting():
            try:
                yield
            except ModelError:
                raise
            except _MALFORMED as error:
                raise ModelError(f"it is damaged: {error!r:.100}") from None

    def opened(
        self, model: Model[S], parameters: Mapping[str, str] | None, replication: int | None
    ) -> list[tuple[Snapshot[S], dict[str, Any], Unpacker]]:
        """Each run, or the one that is asked for, with its entry and what reads more of that."""
        found = []
        with self.reading():
            data = self.data
            identity.require_model(member(data, "model", dict), model, self.parameters, parameters)
            reach = Reach(model)
            made_with = stored.texts(data, "made_with")
            identity.require_streams(stored.texts(data, "streams"), reach, made_with)
            for run in member(data, "runs", list):
                if replication in (None, member(run, "replication", int)):
                    unpacker = Unpacker(reach, member(run, "names", list), run["rows"])
                    snapshot = snapshot_from(run, model, unpacker)
                    Inspection(model.plan, snapshot, None).carry_out(unpacker)
                    found.append((snapshot, run, unpacker))
            if not found:
                raise ModelError(f"it does not hold replication {replication or 0}")
        return found


def read(path: File) -> Checkpoint:
    with without_collecting():
        data = stored.read_json(path)
    checkpoint = Checkpoint(path, data)
    with checkpoint.reading():
        FORMAT.require(data)
        contents = {key: value for key, value in data.items() if key != "checksum"}
        if member(data, "checksum", str) != _checksum(_spelt(contents)):
            raise ModelError("it has been damaged or edited: its checksum does not match")
        stored.texts(data, "parameters")
    return checkpoint


def save_snapshot(
    path: File,
    model: Model[S],
    snapshot: Snapshot[S],
    *,
    parameters: Mapping[str, str] | None = None,
    notes: Mapping[str, Any] | None = None,
) -> None:
    """Write a checkpoint, or raise `ModelError` and leave the file as it was.

    `parameters` are those that `verides run --resume` is to set, as they would be typed.
    """
    if not (isinstance(model, Model) and isinstance(snapshot, Snapshot)):
        raise ModelError("save_snapshot takes a path, a vd.Model and a snapshot, in that order")
    if is_foreign(model, snapshot):
        raise ModelError(f"the snapshot is not one of {model!r}")
    writer = Writer(path, model, parameters or {})
    try:
        with writer.packing(snapshot) as (run, _):
            pass
        writer.write([run], notes=json.loads(json.dumps(dict(notes or {}))))
    except ModelError as error:
        raise ModelError(f"{path} was not written: {error}") from None


def load_snapshot(
    path: File | Checkpoint,
    model: Model[S],
    *,
    replication: int | None = None,
    parameters: Mapping[str, str] | None = None,
) -> Snapshot[S]:
    """The snapshot in a checkpoint of this model. A broken contract raises `Violation`."""
    if not isinstance(model, Model):
        raise ModelError(f"load_snapshot takes a vd.Model, such as a spec's .model, not {model!r}")
    checkpoint = path if isinstance(path, Checkpoint) else read(path)
    found = checkpoint.opened(model, parameters, replication)
    if len(found) > 1:
        raise ModelError(f"{checkpoint.path} holds {len(found)} runs: choose one with replication=")
    return owned(model, found[0][0])


def _spelt(data: Mapping[str, Any]) -> dict[str, str]:
    """In one spelling, so that the checksum does not depend on layout or line endings."""
    encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True, check_circular=False).encode
    return {key: encode(value) for key, value in data.items()}


def _checksum(members: Mapping[str, str]) -> str:
    pairs = ",".join(f"{json.dumps(key)}:{members[key]}" for key in sorted(members))
    return sha256(f"{{{pairs}}}".encode()).hexdigest()
