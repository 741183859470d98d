"""Activity cycle diagrams as people write them: mistakes, TOML and the manual."""

import math

import pytest

import verides as vd
from tests.manual import Page
from tests.native.twins import agree
from verides.acd import ACD, Activity, Entity, Queue
from verides.compiler import compile_model
from verides.compiler.model.firing import Firing

MANUAL = Page("activity-cycles.md")
TOML = MANUAL.blocks("toml")[0]
FORK = ["idle -> work -> idle", "idle -> work -> tired -> rest -> idle"]


def shop(cycle="idle -> work -> tired -> rest -> idle", *more, number=1, **work):
    return ACD(
        Entity("hand", number, cycle), Activity("work", 1, **work), Activity("rest", 1), *more
    )


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: shop("idle -> work -> rest -> idle"), "Put a queue between them"),
        (lambda: shop("idle -> wrok -> idle"), "is no activity. Did you mean `work`"),
        (lambda: shop("idle -> work -> tired -> rest"), "not closed.*`rest -> idle`"),
        (lambda: shop("idle -> work -> tired -> rest -> idel"), "not closed.*Did you mean `idle`"),
        (lambda: shop("work -> tired -> rest -> idle"), "begins with the activity"),
        (lambda: shop("idle, work"), "with -> between them"),
        (lambda: shop("idle -> work -> idle"), "rest is in no cycle"),
        (lambda: shop(FORK), "Say how it chooses"),
        (lambda: shop(FORK, branch={"hand": {"idle": 0.5, "tired": 0.4}}), "add up to 0.9"),
        (lambda: shop(FORK, branch={"hand": {"idle": 0.5, "bed": 0.5}}), "not to `bed`"),
        (lambda: shop(FORK, branch={"hand": {"idle": 1}}), "no chance for tired"),
        (lambda: shop(branch={"hand": {"tired": 1}}), "leads only to tired"),
        (lambda: shop(FORK, Entity("boss", 1, "idle -> work -> idle")), "a queue of its own"),
        (lambda: shop(number=math.inf), "Add a gate"),
        (lambda: shop(number={"idel": 1}), "cannot start in `idel`"),
        (lambda: shop(needs={"hands": 2}), "Did you mean `hand`"),
        (lambda: shop(needs={"hand": 2}), "needs 2 of hand, but there is only 1"),
        (lambda: shop(assign={"hand.skill": 2}), "no attribute `skill`"),
        (lambda: shop(assign={"skill": 2}), "TYPE.ATTRIBUTE"),
        (lambda: shop("idle -> work -> tired -> rest -> idle", Queue("tyred")), "in no cycle"),
        (lambda: Entity("x", 2, "a -> b -> a", attributes={"n": [1]}), "lists 1 values"),
        (lambda: Entity("x y", 2, "a -> b -> a"), "cannot name an entity type"),
        (lambda: Queue("q", order="priority"), "give `priority`"),
        (lambda: Activity("a", lambda e: 1), "lambda e, m"),
    ],
)
def test_a_mistake_is_refused_with_its_place(mistake, message):
    with pytest.raises(vd.ModelError, match=rf"test_writing.py:\d+: .*{message}"):
        mistake()


@pytest.fixture
def written(tmp_path):
    def write(text=TOML):
        (tmp_path / "shop.toml").write_text(text, encoding="utf-8")
        return tmp_path / "shop.toml"

    return write


def test_the_two_forms_in_the_manual_are_one_model_on_both_engines(written):
    models = MANUAL.module.model, vd.load(written()).model
    one, other = (agree(model, until=200) for model in models)
    assert one == other and one["stop"] is vd.Stop.TIME


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("free -> turn -> free", "free -> turn -> fre", "not closed"),
        ('priority = "size"', 'priority = "sise"', "Did you mean `size`"),
        ("bin = { priority", "bim = { priority", "Did you mean `bin`"),
        ("mean=part.size", "mean=part.sise", "Did you mean `part.size`"),
        ("{ outside = 0.9, bin = 0.1 }", "\"'bin' if part.size > 2 else 'out'\"", "not to 'out'"),
        ("duration = 0.2", "time = 0.2", "has no key `time`"),
    ],
)
def test_a_mistake_in_a_file_has_its_line(written, old, new, message):
    line = TOML[: TOML.index(old)].count("\n") + 1
    with pytest.raises(vd.SpecError, match=rf"shop.toml:{line}: .*{message}"):
        vd.load(written(TOML.replace(old, new)))


def test_expressions_read_several_entities_and_the_marking(written):
    text = """
    entity.crew = { number = 3, cycle = "idle -> lift -> idle", attributes.pace = [1, 4, 2] }
    activity.lift = { needs.crew = 2, duration = "max(crew.pace) + idle + active(lift) + start" }
    """
    rows = vd.trace(written(text), until=7).tables["phases"]
    assert [row["ends at"] for row in rows] == [4 + 3, "", 7 + 2 + 3 + 7]


def test_types_travel_round_a_long_cycle_in_a_few_passes(monkeypatch):
    compiled, fire = [], Firing.fire
    monkeypatch.setattr(Firing, "fire", lambda *args: compiled.append(1) or fire(*args))
    cycle = " -> ".join(f"q{k} -> a{k}" for k in range(12)) + " -> q0"
    compile_model(ACD(Entity("job", 1, cycle), [Activity(f"a{k}", 1) for k in range(12)]))
    assert len(compiled) < 6 * 24  # A pass for each queue would be over 12 * 24.


def test_settings_have_addresses(written):
    spec = vd.load(written(), **{"gate.number": 2, "arrive.duration": 5})
    assert vd.run(spec, until=10, engine="reference").measures["arrive.count"].mean == 4
