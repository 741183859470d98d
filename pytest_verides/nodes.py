"""A spec file and its tests, as pytest sees them."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import pytest

from pytest_verides import outcomes, sharing
from pytest_verides.outcomes import Outcome
from verides.kernel.errors import VeridesError
from verides.notations import load
from verides.validation.verdicts import Verdict

Job = Literal["check", "simulation"]


class SpecFile(pytest.File):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._done: dict[Job, dict[str, Any] | str] = {}
        self.add_marker("verides")

    def collect(self) -> Iterator[SpecTest]:
        try:
            spec = load(self.path)
            checked, simulated = outcomes.check_tests(spec), outcomes.simulation_tests(spec)
        except (VeridesError, OSError) as error:
            raise self.CollectError(str(error)) from None
        yield from (SpecTest.from_parent(self, name=name, job="check") for name in checked)
        yield from (SpecTest.from_parent(self, name=name, job="simulation") for name in simulated)

    def outcome(self, job: Job, test: str) -> Outcome:
        if job not in self._done:
            self._done[job] = sharing.once(
                self.config, f"{job} {self.path}", partial(self._do, job)
            )
        done = self._done[job]
        if isinstance(done, str):
            return Outcome(Verdict.FAIL, f"The {job} could not run: {done}")
        if test not in done:
            return Outcome(Verdict.FAIL, "The spec has changed since this test was collected.")
        return Outcome(*done[test])

    def _do(self, job: Job) -> dict[str, Outcome] | str:
        """An error is kept too, so that the next test does not repeat the work."""
        here = self.config.invocation_params.dir
        shown = os.fspath(self.path.relative_to(here) if here in self.path.parents else self.path)
        try:
            # Afresh: loading other specs has displaced its neighbours, and no model stays alive.
            spec = load(self.path)
            if job == "check":
                return outcomes.checked(spec, shown, self.config.option.verides_budget)
            return outcomes.simulated(spec, shown, 1 if sharing.is_worker(self.config) else None)
        except VeridesError as error:
            return str(error)
        except Exception:
            return traceback.format_exc()


class SpecTest(pytest.Item):
    parent: SpecFile

    def __init__(self, *, job: Job, **options: Any) -> None:
        super().__init__(**options)
        self.job = job

    def runtest(self) -> None:
        verdict, message, cause = self.parent.outcome(self.job, self.name)
        if verdict == Verdict.PASS:
            return
        if verdict == Verdict.INCONCLUSIVE:
            # One fault is one failure, but only where that failure is part of this run.
            if cause and any(
                i.parent is self.parent and i.name == cause for i in self.session.items
            ):
                raise pytest.skip.Exception(f"left open by {cause}", _use_item_location=True)
            if self.config.option.verides_undecided == "skip":
                raise pytest.skip.Exception(message, _use_item_location=True)
        pytest.fail(message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}: {self.name}"
