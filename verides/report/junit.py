"""JUnit XML: a suite for each spec, and a test case for each property and comparison.

It keeps to the schema of Jenkins's xUnit plugin. What is open is skipped, and never passed.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from xml.etree import ElementTree

from verides.display import Table
from verides.display.plain import Page
from verides.display.words import printable
from verides.experiments.plain import shown
from verides.report import runs
from verides.report.numbers import figure

_ELEMENTS = {
    **dict.fromkeys(("proved", "pass"), None),
    **dict.fromkeys(("violated", "fail"), "failure"),
    **dict.fromkeys(("undecided", "inconclusive"), "skipped"),
    "error": "error",
}


class _Case(NamedTuple):
    group: str
    name: str
    verdict: str
    message: str
    body: str


def junit(data: Mapping[str, Any]) -> str:
    """For `Validation.to_json()`."""
    return _document([_suite_of(data["model"]["name"], data)])


def junit_of_folder(specs: Iterable[tuple[str, Mapping[str, Any] | str]]) -> str:
    """For each spec's file, its data or the error that it met."""
    return _document(
        _suite(file, [_Case("report", "loads and runs", "error", found, found)], {})
        if isinstance(found, str)
        else _suite_of(file, found)
        for file, found in specs
    )


def _suite_of(name: str, data: Mapping[str, Any]) -> ElementTree.Element:
    how = data["reproduce"]
    facts = {key: how.get(key) for key in ("command", "file", "sha256", "digest")}
    return _suite(name, list(_cases(data)), {**facts, "standing": data["standing"]})


def _cases(data: Mapping[str, Any]) -> Iterator[_Case]:
    for each in data["properties"]:
        message = f"{each['verdict'].capitalize()}: {each['detail']}"
        run = each["counterexample"]
        body = "\n\n".join(_story(run)) if run else message
        yield _Case("properties", each["name"], each["verdict"], message, body)
    for trial in data["experiments"]:
        yield from _of_experiment(trial)
    # Some things stand in the way of a pass that no other case shows, such as no steady state.
    body = "\n".join([data["headline"], *data["reasons"], data["standing"]])
    message = next(iter(data["reasons"]), data["headline"])
    yield _Case("report", "verdict", data["verdict"], message, body)


def _story(run: Mapping[str, Any]) -> Iterator[str]:
    yield run["detail"] + (f"\nsee {run['source']}" if run["source"] else "")
    yield Page(None).text([Table(runs.HEADINGS, list(runs.rows(run)), (0, 1))])
    yield from (f"{each.place}\n{each.text}" for each in runs.excerpts(run))
    if command := runs.replay(run):
        yield f"To run it again: {command}"


def _of_experiment(trial: Mapping[str, Any]) -> Iterator[_Case]:
    group = f"experiments.{trial['name']}"
    if broken := trial.get("violation"):
        at = f"Replication {broken['replication']} stopped at time {shown(broken['time'])}"
        message = f'{at}, on "{broken["contract"]}".'
        yield _Case(group, "keeps its contracts", "fail", message, f"{message}\n{broken['detail']}")
    if table := trial["table"]:
        yield _Case(group, "trace", table["verdict"], table["detail"], table["detail"])
    for each in trial["comparisons"]:
        found = figure(each["mean"])
        if each["low"] is not None and each["high"] is not None:
            found += f" ({figure(each['low'])} to {figure(each['high'])})"
        wanted = f"{figure(each['expected'])} within {figure(each['tolerance'])}"
        message = f"Simulated {found}, expected {wanted}. {each['detail']}"
        body = f"{message}\nSource: {each['source'] or 'not stated'}"
        yield _Case(group, f"{each['label']} ({each['kind']})", each["verdict"], message, body)
    for each in trial["untested"]:
        yield _Case(
            group, f"{each['label']} (untested)", "inconclusive", each["detail"], each["detail"]
        )


def _suite(name: str, cases: list[_Case], facts: Mapping[str, str | None]) -> ElementTree.Element:
    counts = Counter(_ELEMENTS[case.verdict] for case in cases)
    totals = {
        "failures": counts["failure"],
        "errors": counts["error"],
        "skipped": counts["skipped"],
    }
    suite = _element("testsuite", name=name, tests=len(cases), **totals, time=0)
    if facts:
        ElementTree.SubElement(suite, "properties").extend(
            [_element("property", name=key, value=value) for key, value in facts.items() if value]
        )
    seen: Counter[tuple[str, str]] = Counter()
    for case in cases:
        # GitLab keeps only one of the cases that share a class and a name.
        seen[case.group, case.name] += 1
        again = f" #{n}" if (n := seen[case.group, case.name]) > 1 else ""
        test = _element(
            "testcase", classname=f"{name}.{case.group}", name=case.name + again, time=0
        )
        if tag := _ELEMENTS[case.verdict]:
            outcome = _element(tag, type=case.verdict, message=case.message.partition("\n")[0])
            outcome.text = "\n".join(map(printable, case.body.split("\n")))
            test.append(outcome)
        suite.append(test)
    return suite


def _element(tag: str, /, **attributes: object) -> ElementTree.Element:
    return ElementTree.Element(tag, {k: printable(str(v)) for k, v in attributes.items()})


def _document(suites: Iterable[ElementTree.Element]) -> str:
    root = _element("testsuites", name="verides report")
    root.extend(list(suites))
    for key in ("tests", "failures", "errors"):
        root.set(key, str(sum(int(suite.attrib[key]) for suite in root)))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
