"""Sequences edited in place behave as the immutable values that they stand for."""

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.native.twins import agree, natively
from verides.native import host

PICK = vd.DiscreteUniform(low=0, high=9999)


def looping(initial, event, *others, **options):
    start = [vd.schedule(event)]
    return vd.Model(initial=initial, events=[event, *others], start=start, **options)


@pytest.fixture(autouse=True)
def frequent_collections(monkeypatch):
    monkeypatch.setattr(host, "_LEAST_GARBAGE", 0)
    monkeypatch.setattr(host, "_FIRST_CHUNK", 256)


@frozen
class Lines:
    line: vd.Queue[int] = vd.Queue()
    saved: vd.Queue[int] = vd.Queue([7])
    pile: vd.Stack[float] = vd.Stack()
    ranked: vd.PriorityQueue[tuple[int, bool]] = vd.PriorityQueue()
    cells: vd.Array[int] = vd.Array([0] * 20)
    old_cells: vd.Array[int] = vd.Array([0] * 20)
    seen: int = 0


def shuffle(s, now, *, pick=vd.draw(PICK)):
    line, pile, ranked = s.line, s.pile, s.ranked
    match pick % 14:
        case 0 | 1:
            s = evolve(s, line=line.push(pick), pile=pile.push(now))
        case 2:
            s = evolve(s, line=line.push_front(pick), ranked=ranked.push((pick, True), pick % 5))
        case 3 if line:
            s = evolve(s, line=line.pop()[1])
        case 4 if line:
            s = evolve(s, line=line.pop_at(pick % len(line))[1])
        case 5:
            s = evolve(s, saved=line, old_cells=s.cells)
        case 6:
            s = evolve(s, line=s.saved, saved=line)
        case 7:
            s = evolve(s, line=line.push(1), saved=line.push(2))
        case 8 if pile:
            s = evolve(s, pile=pile.pop()[1].push(-now))
        case 9 if ranked:
            s = evolve(s, ranked=ranked.pop()[1], pile=pile.discard(now - 1))
        case 10:
            changed = s.cells.set(pick % 20, pick)
            s = evolve(s, cells=changed, seen=s.seen + s.cells[pick % 20])
        case 11:
            for k in range(pick % 4):
                line = line.push_front(k) if k % 2 else line.push(sum(s.line) % 100)
            s = evolve(s, line=line)
        case _:
            s = evolve(s, saved=s.saved.push(pick), ranked=ranked.push((pick, False), pick % 3))
    digest = sum(s.line) + 3 * sum(s.saved) + 5 * sum(s.old_cells) + len(s.ranked)
    return s, [vd.observe("digest", digest), vd.schedule(shuffle, after=1)]


def test_edits_never_show_through_another_value():
    agree(looping(Lines(), shuffle), events=3000)


@pytest.mark.parametrize("width", [2, 3, 5, 6])
def test_wide_rows_are_put_in_and_taken_out_anywhere(width):
    def edit(line, now, *, pick=vd.draw(PICK)):
        at = 0 if pick % 3 == 0 else pick // 6
        if pick % 11 < len(line):
            line = line.pop_at(at % len(line))[1]
        else:
            line = line.insert(at % (len(line) + 1), (now, pick, -now, -pick, now, pick)[:width])
        digest = sum(place * row[0] + row[-1] for place, row in enumerate(line))
        return line, [vd.observe("digest", digest), vd.schedule(edit, after=1)]

    agree(looping(vd.Queue(), edit), events=1500)


@frozen
class Batch:
    number: int
    parts: tuple[float, ...]


@frozen
class Depot:
    bays: tuple[vd.Queue[Batch], ...] = (vd.Queue(),) * 12
    loose: tuple[float, ...] = ()
    blanks: vd.Queue[None] = vd.Queue()


def receive(s, now, *, pick=vd.draw(PICK)):
    at, loose = pick % 12, (*s.loose[-(pick % 9) :], now)
    bay = s.bays[at].push(Batch(pick, loose))
    effects = [vd.schedule(receive, after=1)]
    if len(bay) > 3:
        batch, bay = bay.pop()
        effects.append(vd.schedule(ship, at, batch, bay, after=pick % 100))
        effects.append(vd.pause(ship, pick % 13) if pick % 2 else vd.resume(ship))
    bays = (*s.bays[:at], bay, *s.bays[at + 1 :])
    return Depot(bays, loose[-20:], s.blanks.push(None)), effects


def ship(s, now, at, batch, behind):
    weight = sum(batch.parts) + sum(len(other.parts) for other in behind.push(batch))
    return evolve(s, blanks=s.blanks.pop()[1]), [vd.observe("weight", weight, key=at)]


def test_nested_sequences_in_the_state_and_in_arguments():
    model = looping(Depot(), receive, ship)
    agree(model, events=2000)
    agree(model, natively(model, events=500).snapshot, events=500)


def test_memory_stays_flat_while_garbage_is_made(monkeypatch):
    def churn(row, now):
        return (*row[1:50], int(now), *row[50:]), [vd.schedule(churn, after=1)]

    monkeypatch.setenv("VERIDES_RUN_MB", "1")
    run = natively(looping(tuple(range(1000)), churn), events=20_000)
    assert run.snapshot.state == (*range(19_950, 20_000), *range(50, 1000))


def test_a_runaway_queue_or_calendar_is_named(monkeypatch):
    def join(s, now):
        return evolve(s, line=s.line.push(1)), [vd.schedule(join, after=1)]

    def split(s, now):
        return s, [vd.schedule(split, after=vd.Exponential(mean=1))] * 2

    monkeypatch.setenv("VERIDES_RUN_MB", "4")
    with pytest.raises(vd.LimitError, match=r"outgrown 4 MB.*`line` holds [\d,]+ items"):
        natively(looping(Lines(), join))
    with pytest.raises(vd.LimitError, match=r"the calendar holds [\d,]+ events"):
        natively(looping(0, split))
