"""Input past a limit is refused quickly, in a process with little memory and little time."""

import json
import subprocess
import sys

import pytest

import verides as vd
from verides.files import inputs
from verides.notations.expressions import folding

FLOW = "source.a = { rate = 1, then = [] }\n"
CHAIN = "".join(f"s{n} = {'{ spawn = ' * 50}{{ do = 's{n + 1}' }}{' }' * 50}\n" for n in range(11))


def names(form, count):
    return "".join(map(form.format, range(count)))


def parameter(expression):
    return f'{FLOW}parameters.x = "{expression}"'


# Each file's content, or the length of one that holds only zeros, and what is said of it.
FILES = {
    "large.toml": (inputs.MOST_TOML_BYTES + 1, "limit of 16 MiB"),
    "large.pnml": (inputs.MOST_XML_BYTES + 1, "limit of 256 MiB"),
    "large.json": (inputs.MOST_JSON_BYTES + 1, "limit of 2,048 MiB"),
    "lists.toml": ("a = " + "[" * 10**5, "nested over 60"),
    "keys.toml": ("a." * 10**5 + "a = 1", "nested over 60"),
    "deep.pnml": ("<pnml>" * 10**5, "nested over 200"),
    "deep.json": ("[" * 10**6, "nested too deeply"),
    "wide.pnml": ("<a/>" * (inputs.MOST_ELEMENTS + 1), "5,000,000 XML elements"),
    "laughs.pnml": ('<!DOCTYPE a [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><a>&b;</a>', "entity"),
    "digits.toml": ("a = " + "9" * 10**5, "1,023 bits"),
    "hex.toml": ("name = 0x" + "f" * 10**5, "1,023 bits"),
    "tower.toml": (parameter("9 ** 9 ** 9"), "too large"),
    "text.toml": (parameter("'a' * 10 ** 10"), "is text"),
    "list.toml": (parameter("[0] * 10 ** 10"), "too large"),
    "sum.toml": (parameter("1 + " * 10**4 + "1"), "nested too deeply"),
    "long.toml": (parameter("1, " * 10**6), "1,000,000 characters"),
    "copies.toml": (
        "vertex.Run = {}\n[state]\n" + names("q{} = {{ queue = 'fifo', copies = 1e9 }}\n", 9),
        "at most 1,000,000",
    ),
    "stations.toml": ("[station]\n" + names("s{} = 1\n", inputs.MOST_NAMES + 1), "20,000 entries"),
    "steps.toml": (
        f"source.a = {{ rate = 1, then.do = 's0' }}\n[steps]\n{CHAIN}s11 = []",
        "over 60 deep",
    ),
    "crowd.toml": ("source.a = { population = 1e9, then.delay = 1 }", "at most 10,000,000"),
    "closed.toml": ("population = 1e9\nstation.a.service = 1", "at most 10,000,000"),
    "trucks.toml": (
        "activity.b = 1\nentity.a = { number = 1e9, cycle = 'q -> b -> q' }",
        "at most 1,000,000",
    ),
}
QUEUES = {
    "M/M/9999999999999999 mu=1 lambda=1": "at most 1e+15",
    "M/M/1/inf/99999999999 mu=1 lambda=1": "at most 10,000,000",
    "M/E1000000000/1 mu=1 lambda=1": "1,000,000 phases",
    "M/Ek/1 k=1e9 mu=1 lambda=1": "up to 1,000,000",
    "M/M/1/PRIORITY mu=1 lambda=(1,)*10**4": "the limit is 100",
}
CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
import verides as vd
from verides.notations import assignments
for line in sys.argv[1:]:
    source, *words = line.split()
    try:
        (vd.load_result if source.endswith(".json") else vd.load)(source, **assignments(words))
        print(json.dumps("It was read."))
    except vd.ModelError as error:
        print(json.dumps(str(error)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_what_is_past_a_limit_is_refused_under_a_cap(tmp_path):
    for name, (content, _) in FILES.items():
        with (tmp_path / name).open("w") as file:
            file.truncate(content) if isinstance(content, int) else file.write(content)
    wanted = {name: said for name, (_, said) in FILES.items()} | QUEUES
    command = [sys.executable, "-c", CAPPED, *wanted]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-2000:]
    said = dict(zip(wanted, map(json.loads, done.stdout.splitlines()), strict=True))
    assert {name: text for name, text in said.items() if wanted[name] not in text} == {}
    assert all(text.startswith(name.split()[0]) for name, text in said.items())
    for name in FILES:
        (tmp_path / name).unlink()


def test_a_files_values_share_one_allowance(tmp_path, monkeypatch):
    monkeypatch.setattr(folding, "MOST_ITEMS_IN_ALL", 10_000)
    (path := tmp_path / "a.toml").write_text(
        f"{FLOW}[parameters]\n" + names("x{} = '[0] * 999'\n", 11)
    )
    with pytest.raises(vd.SpecError, match=r"a\.toml:\d+: .*items in all"):
        vd.load(path)
