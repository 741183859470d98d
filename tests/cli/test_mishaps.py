"""Interrupts, crashes, full disks and slips: one message, the right status, and nothing lost."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.sample_specs import TICKER, written
from verides.cli import advice
from verides.cli.app import app

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")
IDLE = "model = vd.Model(initial=0)"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def refusal(command):
    result = CliRunner().invoke(app, command.split(), prog_name="verides")
    assert result.exit_code == 2
    assert result.stderr.startswith("Error: ")
    return result.stderr


def process(command, file_bytes=2**30, **environment):
    def capped():
        import resource

        signal.signal(signal.SIGINT, signal.SIG_DFL)
        caps = {resource.RLIMIT_AS: 2**32, resource.RLIMIT_CPU: 30, resource.RLIMIT_CORE: 0}
        for kind, most in (caps | {resource.RLIMIT_FSIZE: file_bytes}).items():
            resource.setrlimit(kind, (most, most))

    return subprocess.Popen(
        [sys.executable, "-B", "-m", "verides", *command.split()],
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        text=True,
        env=os.environ | environment,
        preexec_fn=capped,
    )


def ending(running):
    """The pipes close only when every process that the command started has ended."""
    try:
        out, err = running.communicate(timeout=60)
    finally:
        running.kill()
    return running.returncode, out, err


@on_linux
def test_ctrl_c_ends_workers_that_are_deaf_to_signals(folder):
    deaf = """
    import itertools

    def deaf(s, now):
        print("deaf", flush=True)
        return sum(itertools.repeat(0)), []

    model = vd.Model(initial=0, events=[deaf], start=[vd.schedule(deaf)])
    """
    running = process(f"run {written(folder, deaf)} --until 1 --reps 2 --jobs 2 --engine reference")
    assert "deaf" in running.stderr.readline()
    running.send_signal(signal.SIGINT)
    status, out, err = ending(running)
    assert (status, out, err.replace("deaf", "").strip()) == (130, "", "Interrupted.")


@on_linux
def test_a_crash_is_a_message(folder):
    status, _, err = ending(process(f"run {written(folder, 'import os; os.abort()')}"))
    assert status == 2
    assert err.startswith("Error: the command was stopped by the system: Abort")


@on_linux
def test_one_endless_operation_is_interrupted(folder):
    (folder / "spec.py").write_text("n = 10**10\nn = 3**n")
    status, _, err = ending(process("run spec.py", VERIDES_STEP_SECONDS="0.05"))
    assert status == 2
    assert "spec.py:2: loading spec.py has not returned" in err


@on_linux
def test_a_spec_can_neither_write_among_the_json_nor_wait_for_input(folder):
    noisy = """
    import atexit, os, sys
    print("one" + sys.stdin.read())
    os.write(1, b"two")
    atexit.register(print, "three")
    """
    running = process(f"trace {written(folder, noisy, IDLE)} --json")
    running.wait(60)  # With its input still open.
    status, out, err = ending(running)
    assert (status, json.loads(out)["stop"]) == (0, "empty")
    assert all(word in err for word in ("one", "two", "three"))


@on_linux
def test_a_real_limit_on_files_leaves_the_earlier_one_whole(folder):
    written(folder, TICKER)
    Path("out.csv").write_text("earlier")
    status, _, err = ending(process("log spec.py --events 500 -o out.csv", file_bytes=1000))
    assert status == 2
    assert err.startswith("Error: cannot write out.csv: File too large.")
    assert Path("out.csv").read_text() == "earlier"


WRITERS = [
    "run spec.py --until 3 --engine reference -o out.csv",
    "run spec.py --until 3 --engine reference --save out",
    "sweep spec.py period=1,2 --until 3 --engine reference -o out.json",
    "trace spec.py -o out.txt",
    "log spec.py --until 3 -o out.csv",
    "show spec.py -o out.dot",
]


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    ("mishap", "status", "said"),
    [(OSError(errno.ENOSPC, "No space"), 2, "No space"), (KeyboardInterrupt, 130, "Interrupted")],
    ids=["full disk", "interrupt"],
)
def test_a_write_that_fails_changes_nothing(folder, monkeypatch, command, mishap, status, said):
    def fail(descriptor):
        raise mishap

    written(folder, TICKER)
    first = CliRunner().invoke(app, command.replace("until 3", "until 2").split())
    assert first.exit_code == 0, first.stderr
    earlier = (target := Path(command.split()[-1])).read_text()
    monkeypatch.setattr(os, "fsync", fail)
    result = CliRunner().invoke(app, command.split())
    assert (result.exit_code, result.stderr.count(said)) == (status, 1)
    assert target.read_text() == earlier
    assert sorted(os.listdir()) == [target.name, "spec.py"]


@pytest.mark.parametrize("command", WRITERS)
def test_no_command_overwrites_a_file_that_the_spec_reads(folder, command):
    (target := Path(command.split()[-1])).write_text("data")
    written(folder, f"import pathlib; pathlib.Path('./{target}').read_text()", TICKER)
    assert f"would overwrite the input {target}" in refusal(command)
    assert target.read_text() == "data"


@pytest.mark.parametrize(
    ("text", "place", "mend"),
    [
        ("", "spec.py", "`verides new`"),
        ("import verides as vd\ncell = vd.Model(initial=0)", "spec.py", "Add `model = cell`."),
        ("x = 1\ndef model(): pass", "spec.py:2", "Is a `return` missing?"),
        ("import sys\nsys.exit(0)", "spec.py:2", '`if __name__ == "__main__":`'),
        ("input()", "spec.py:1", "Make it a parameter"),
        ("import nowhere", "spec.py:1", "install nowhere"),
        ("vd.Model", "spec.py:1", "Add `import verides as vd`."),
        ("def model(rate=1):\n    return rat", "spec.py:2", "Did you mean `rate`?"),
        ("import verides\nverides.Exponentail", "spec.py:2", "Did you mean `Exponential`?"),
        ("open('data.csv')", "spec.py:1", "Path(__file__).parent"),
        ("x = 1".encode("utf-16").decode("latin-1")[2:], "spec.py", "Save the file as UTF-8."),
    ],
)
def test_a_bad_spec_is_placed_and_ends_with_its_mend(text, place, mend):
    Path("spec.py").write_text(text)
    message = refusal("run spec.py")
    assert message.startswith(f"Error: {place}")
    assert mend in message.splitlines()[-1]


def test_bad_usage_ends_with_where_to_look():
    assert refusal("run spec.py --untl 3").endswith("Next: verides run --help\n")
    assert "verides run spec.py" in refusal("spec.py")


def test_a_fault_in_verides_is_not_taken_for_a_violation(folder, monkeypatch):
    monkeypatch.setattr(advice, "after_trace", None)
    assert "a fault in verides" in refusal(f"trace {written(folder, IDLE)}")


@pytest.mark.parametrize(
    "options", ["--until 10 --warmup 20", "--events 5 --warmup 100", "--until 1e15"]
)
def test_an_error_about_the_whole_run_names_its_spec(folder, options):
    (folder / "clock.py").write_text(
        "import verides as vd\n"
        "def tick(s, now): return s, [vd.schedule(tick, after=1)]\n"
        "model = vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)], resolution=1e-9)"
    )
    assert refusal(f"run clock.py {options} --engine reference").startswith("Error: clock.py: ")
