"""One model through each method, and the record of what came of it."""

import linecache
import random
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.soundness.drafts import LARGER, UNBOUNDED, tags_of
from tests.soundness.judging import objection
from tests.soundness.methods import METHODS, hear
from tests.soundness.subjects import Subject, digest, imported
from verides.compiler import Purpose, Unsupported, compile_model

_MORE_FOR_LARGER = 2


def try_draft(draft, methods=None):
    """The record of a draft with sharp claims added, or None if it is not worth testing."""
    with imported(draft.source) as module:
        subject = Subject(module, draft.source, *_runs_for(draft.source))
        if not subject.is_worth_testing:
            return None
        subject.sharpen(draft.probes)
        return trial(subject, methods or _methods_for(subject))


def try_source(source, methods=METHODS):
    """The record of a model that has its claims, such as a saved failure."""
    with imported(source) as module:
        return trial(Subject(module, source, *_runs_for(source)), methods)


def _runs_for(source):
    return (2, 40) if UNBOUNDED in tags_of(source) else (0, 0)


def _methods_for(subject):
    chance, larger = random.Random(digest(subject.source)), LARGER in subject.tags
    return {name: each for name, each in METHODS.items() if larger or chance.random() < each.share}


def trial(subject, methods, runs=True):
    """`runs` says whether to judge counterexamples and witnesses as well as proofs."""
    record = {
        "tags": subject.tags,
        "states": len(subject.graph.snapshots),
        "complete": subject.graph.complete,
        "methods": {},
        "failures": [],
    }
    if "the source file changes" in subject.tags:
        _edit_file(subject)
    for name, method in methods.items():
        began = time.process_time()
        counts, failures = _outcome(subject, method, runs)
        record["methods"][name] = {**counts, "seconds": round(time.process_time() - began, 4)}
        record["failures"] += [{"method": name, **failure} for failure in failures]
    return record | ({"source": subject.source} if record["failures"] else {})


def _outcome(subject, method, runs):
    seconds = method.seconds * (_MORE_FOR_LARGER if LARGER in subject.tags else 1)
    try:
        if "a captured list changes" in subject.tags:
            _show_another_list(subject, method, seconds)
        hearing = hear(method, subject.model, seconds)
    except Exception as error:
        return {}, [_crash(error)]
    counts, failures = Counter(), [_crash(error) for error in hearing.crashes]
    safety = {name for name, case in hearing.cases.items() if case.kind.is_safety}
    for result in hearing.verdicts(safety - subject.broken() if subject.graph.complete else ()):
        counts[f"{_evidence(result)} {result.kind}"] += 1
        if (runs or _evidence(result) != "run") and (reason := objection(subject, result)):
            text = f'"{result.name}" is {result.verdict}, but {reason}'
            failures.append({"kind": "contradiction", "name": result.name, "text": text})
    return counts, failures


def _evidence(result):
    if result.counterexample or result.witness:
        return "run"
    return "construction" if result.method == "compilation" else "proof"


def _crash(error):
    text = "".join(traceback.format_exception(error, limit=-4))
    return {"kind": "crash", "name": type(error).__name__, "text": text}


def _show_another_list(subject, method, seconds):
    """Whatever the method keeps of this model is out of date by the time that it is judged."""
    subject.module.TABLE.reverse()
    try:
        hear(method, subject.model, seconds)
    finally:
        subject.module.TABLE.reverse()


def _edit_file(subject):
    """The file now tells of a model in which less happens. The one in memory is what counts."""
    if len(subject.source) % 2:  # Either the compiler has read the file before, or it has not.
        with suppress(Unsupported):
            compile_model(subject.model, Purpose.ANALYSE)
    edited = subject.source.replace("a=(s.a + 1) % 3", "a=(s.a + 0) % 3")
    Path(subject.module.__file__).write_text(edited, encoding="utf-8")
    linecache.cache.pop(subject.module.__file__, None)
