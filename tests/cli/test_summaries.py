"""Every summary is short and ends with a command, which is pasted here to see that it works."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.sample_specs import COIN, TICKER, written
from verides.cli.app import app
from verides.cli.lines import CommandLine

SPEC = "it's a spec.py"
TICKS = shlex.quote(SPEC)
QUEUE = "M/M/2/3 arrival_rate=1 service_rate=1"
QUICK = "--engine reference --jobs 1"
WIDE = """
names = {f"gauge{n}": lambda s: 1 for n in range(500)}
model = vd.Model(initial=0, averages=names)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, TICKER, "experiment = vd.Experiment(until=4)", name=SPEC)
    written(tmp_path, COIN, name="coin.py")
    return tmp_path


def verides(line):
    outcome = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert outcome.exit_code in (0, 1, 3), outcome.output
    return outcome.stdout


def advised(line):
    told = verides(line)
    assert "\x1b" not in told
    *_, last = told.splitlines()
    assert last.startswith("Next: verides ")
    return last.removeprefix("Next: verides ")


@pytest.mark.parametrize(
    ("line", "begins", "has"),
    [
        (f"run {TICKS} limit=3 {QUICK}", ["trace", SPEC, "limit=3"], "--events 3"),
        (f"run {QUEUE} --until 3 {QUICK}", ["run", *QUEUE.split()], "--reps 10"),
        (f"check {TICKS} limit=3 --budget 120", ["check", SPEC, "limit=3"], "--save"),
        (f"check {TICKS} limit=3 --budget 120 --save a.json", ["replay", "a.json", SPEC], ""),
        (f"explore {QUEUE} --max-states 2", ["explore", *QUEUE.split()], "--max-states 20"),
        (f"trace {TICKS} period=2 --seed 4", ["run", SPEC, "period=2"], "--seed 4"),
        (f"trace {QUEUE}", ["trace", *QUEUE.split()], "--events 200"),
        (f"show {QUEUE}", ["show", *QUEUE.split()], "--output M-M-2-3.svg"),
        (f"sweep {TICKS} limit=9,3 period=1 {QUICK}", ["run", SPEC, "period=1", "limit=3"], ""),
        (f"sweep {TICKS} period=1,2 {QUICK}", ["sweep", SPEC, "period=1,2"], ".sweep.csv"),
        (
            f"probability {QUEUE} --of 'inside >= 1' --until 1 --reps 9 {QUICK}",
            ["probability", *QUEUE.split()],
            "--of 'inside >= 1'",
        ),
        (f"report {TICKS} limit=3 --budget 120 {QUICK}", ["check", SPEC, "limit=3"], "--save"),
        (
            "staff M/M/c arrival_rate=1 service_rate=4 --goal 'Wq<=0.05'",
            ["run", "M/M/c", "arrival_rate=1", "service_rate=4", "servers=2"],
            "",
        ),
    ],
    ids=lambda value: value.partition(" ")[0] if isinstance(value, str) else "",
)
def test_the_next_command_fits_the_outcome_and_works(line, begins, has):
    following = advised(line)
    assert shlex.split(following)[: len(begins)] == begins
    assert has in following
    advised(following)


def test_a_mended_replay_leads_to_a_check_with_the_saved_parameters():
    verides(f"check {TICKS} limit=3 period=2 --budget 120 --save a.json")
    following = advised(f"replay a.json {TICKS} limit=7")
    assert sorted(shlex.split(following)) == sorted(["check", SPEC, "limit=7", "period=2.0"])


def test_advice_overwrites_no_file():
    Path("coin.svg").touch()
    assert advised("show coin.py").endswith("--output coin-2.svg")


@pytest.mark.skipif(not Path("/bin/bash").exists(), reason="needs bash")
def test_a_shell_reads_back_every_word():
    words = ("a b.py", "x=$(y) `z` 'q' \"r\" *", "tab=\t\x1b\\'é\n")
    command = str(CommandLine("run", words, {})).replace("verides run", r"printf '%s\0'")
    assert command.isprintable()
    printed = subprocess.check_output(["/bin/bash", "-c", command]).decode()
    assert tuple(printed.split("\0")[:-1]) == words


@pytest.mark.parametrize("command", [f"run wide.py --until 1 {QUICK}", "show wide.py"])
def test_500_measures_fit_a_screen_and_say_how_to_get_the_rest(folder, command):
    written(folder, WIDE, name="wide.py")
    short = verides(command)
    assert len(short.splitlines()) < 40
    assert "--all" in short
    assert "gauge499" in verides(f"{command} --all")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_its_own_width_and_colour_unless_refused(no_color):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 40))
    settings = {"TERM": "xterm", "NO_COLOR": no_color, "COLUMNS": ""}
    command = [sys.executable, "-m", "verides", "run", SPEC, "limit=3", *QUICK.split()]
    subprocess.run(command, stdout=terminal, env=os.environ | settings)
    shown = b""
    while b"--events 3" not in shown:
        shown += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    assert (b"\x1b[31mViolated\x1b[0m" in shown) == (b"\x1b" in shown) == (not no_color)
    if no_color:
        prose = [line for line in shown.decode().splitlines()[:-1] if "/" not in line]
        assert max(map(len, prose)) <= 40
