"""docs/commands.md and docs/python.md list what the code has, and nothing else."""

import json
import re
import shlex
from importlib import import_module

import click
import pytest
from click.testing import CliRunner

from tests.manual import DOCS
from verides.cli.app import app

COMMANDS = app.list_commands(click.Context(app))
MODULES = ["verides"] + [
    f"verides.{name}"
    for name in ("flow", "nets", "eventgraph", "acd", "cyclone", "idef0", "strategies")
]


def sections(page):
    _, *parts = re.split(r"^## (.*)\n", (DOCS / page).read_text(encoding="utf-8"), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def named(page):
    """The sections whose heading is a name from the code."""
    return {name.strip("`"): text for name, text in sections(page).items() if name[0] == "`"}


def first_cells(text):
    return " ".join(re.findall(r"^\| (`.*?) \|", text, re.M))


def flags(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text))


def options(name):
    command = app.get_command(click.Context(app), name)
    return [{*p.opts, *p.secondary_opts} for p in command.params if isinstance(p, click.Option)]


SHARED = flags(first_cells(sections("commands.md")["Shared options"]))


def test_the_commands_are_listed():
    assert list(named("commands.md")) == COMMANDS
    assert {flag for name in COMMANDS for option in options(name) for flag in option} >= SHARED


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_is_in_the_synopsis_and_explained(name):
    text, real = named("commands.md")[name], set().union(*options(name))
    synopsis, explained = flags(text.split("```")[1]), flags(first_cells(text))
    assert [option for option in options(name) if not option & synopsis] == []
    assert real - explained - SHARED == set()
    assert (synopsis | explained) - real == set()


def test_each_key_of_the_json_is_listed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.toml").write_text(
        "place.p = 1\n[transition.t]\ninputs = 'p'\noutputs = 'p'\nrate = 1\n"
    )
    (tmp_path / "log.csv").write_text("time,event\n1,t\n0,t\n")
    briefly = "--until 2 --engine reference"
    arguments = {
        "run": f"net.toml {briefly}",
        "sweep": f"net.toml t.rate=1,2 {briefly}",
        "probability": f"net.toml --of p>1 --reps 2 {briefly}",
        "check": "net.toml --invariant p==0 --save fault.json",
        "replay": "fault.json net.toml",
        "staff": "M/M/c arrival_rate=1 service_rate=2 --goal Wq<1",
        "report": f"{shlex.quote(str(DOCS.parent / 'specs/three_jobs.py'))} --engine reference",
        "audit": "net.toml log.csv",
    }
    unlisted = []
    for name in (name for name in COMMANDS if {"--json"} in options(name)):
        words = [name, *shlex.split(arguments.get(name, "net.toml")), "--json"]
        outcome = CliRunner().invoke(app, words, catch_exceptions=False)
        assert outcome.exit_code != 2, outcome.output
        printed = json.loads(outcome.stdout)
        listed = re.findall(r"`(\w+)", first_cells(named("commands.md")[name]))
        unlisted += [f"{name}: {key}" for key in printed if key not in listed]
    assert unlisted == []


def test_the_modules_are_listed():
    assert list(named("python.md")) == MODULES


@pytest.mark.parametrize("module", MODULES)
def test_each_public_name_is_listed_once(module):
    listed = re.findall(r"`(\w+)`", first_cells(named("python.md")[module]))
    assert sorted(listed) == sorted(import_module(module).__all__)
