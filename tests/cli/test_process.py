"""What only a real process shows."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.sample_specs import TICKER, written

VERIDES = [sys.executable, "-m", "verides"]


def test_a_set_of_names_gives_one_trace_under_any_hash_seed(tmp_path):
    (tmp_path / "crew.py").write_text("IDLE = {'ann', 'bo', 'cy', 'di', 'ed', 'flo', 'gus'}")
    spec = written(tmp_path, "import crew\nmodel = vd.Model(initial=tuple(crew.IDLE))")
    first, second = (
        subprocess.check_output(
            [*VERIDES, "trace", spec, "--json"], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert len(json.loads(first)["rows"][0]["state"]) == 7
    assert first == second


def test_a_spec_may_share_its_name_with_a_standard_module(tmp_path):
    text = "import queue\nmodel = vd.Model(initial=queue.Queue().qsize())"
    spec = written(tmp_path, text, name="queue.py")
    assert (
        json.loads(subprocess.check_output([*VERIDES, "trace", spec, "--json"]))["stop"] == "empty"
    )


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_terminal_shows_progress_and_ctrl_c_ends_the_run(tmp_path, jobs):
    spec = written(tmp_path, TICKER)
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*VERIDES, "run", spec, "--until", "9e8", "--reps", "999", "--jobs", jobs],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"Simulating" not in shown:
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[0] == b""
            assert process.returncode == 130
        finally:
            process.kill()
            os.close(screen)
