"""The page as a reader meets it, in Chromium."""

import json

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.campaigns import slow
from tests.report.browsing import NARROW, WIDE, visiting
from verides.report.page import MOST_ROWS, page
from verides.validation import validate

HOSTILE = "</title></style></script></svg></pre>\"'><img src=x onerror=alert(1)><script>alert(2)//"
LONG = "w" * 150

CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4;
  const luminance = (colour) => [0.2126, 0.7152, 0.0722]
    .reduce((sum, weight, i) => sum + weight * linear(channels(colour)[i] / 255), 0.05);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? behind(element.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body :not(svg *, script, input)")]
    .filter((each) => [...each.childNodes].some((node) => node.data?.trim()))
    .map((each) => luminance(getComputedStyle(each).color) / luminance(behind(each)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""
OPEN_ALL = "document.querySelectorAll('details').forEach((each) => { each.open = true })"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


DRIP = vd.Uniform(low=1, high=2)


@frozen
class Tank:
    level: vd.Count = 0
    label: str = "tank"


def fill(s, now):
    return evolve(s, level=s.level + 1), [vd.schedule(fill, after=2)]


def drip(s, now, *, gap=vd.draw(DRIP)):
    return evolve(s, level=s.level + 1), [vd.observe("gap", gap), vd.schedule(drip, after=gap)]


def spill(s, now):  # </pre></script><script>alert(3)</script>
    effects = [vd.observe(HOSTILE, now), vd.count(LONG), vd.schedule(spill, after=DRIP)]
    return evolve(s, level=s.level + 1, label=HOSTILE), effects


def data_of(event, invariants, expect=None, **about):
    model = vd.Model(
        initial=Tank(),
        events=[event],
        start=[vd.schedule(event)],
        invariants=invariants,
        averages={about["name"] + "!": lambda s: s.level},
    )
    design = vd.Experiment(until=100, reps=5, purpose=about["name"], expect=expect or {})
    spec = vd.Spec(model=model, experiments={about["name"]: design}, **about)
    return validate(spec, engine="reference", budget=120, sensitivity=event is spill).to_json()


def crowded(data):
    """As a net of 500 places has it."""
    data = json.loads(json.dumps(data))
    trial, claim = data["experiments"][0], data["properties"][0]
    names = [f"tokens.place_{n}" for n in range(500)]
    trial["measures"] = dict.fromkeys(names, next(iter(trial["measures"].values())))
    trial["comparisons"] = [trial["comparisons"][0] | {"label": name} for name in names]
    trial["comparisons"][-1]["verdict"] = "fail"
    data["properties"] = [claim | {"name": name, "detail": name} for name in names]
    data["model"]["inputs"] = [data["model"]["inputs"][0] | {"name": name} for name in names]
    return data


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    about = {"name": HOSTILE, "description": f"{HOSTILE}\n\n{LONG}", "time_unit": HOSTILE}
    about |= {"parameters": {HOSTILE: HOSTILE, LONG: LONG}, "notes": (HOSTILE,)}
    expect = {HOSTILE: vd.Expect(50, 9, HOSTILE)}
    longer = data_of(fill, {"below 40": lambda s: s.level < 40}, name="tank")
    reports = {
        "sound": data_of(drip, {}, {"gap": vd.Expect(1.5, 0.5)}, name="tank"),
        "broken": data_of(fill, {"below 3": lambda s: s.level < 3}, name="tank"),
        "hostile": data_of(spill, {HOSTILE: lambda s: s.level >= 0}, expect, **about),
        "hostile and broken": data_of(spill, {HOSTILE: lambda s: s.level < 2}, **about),
    }
    reports["broken"]["properties"] += longer["properties"]
    reports["crowded"] = crowded(reports["sound"])
    folder = tmp_path_factory.mktemp("pages")
    for name, data in reports.items():
        (folder / f"{name}.html").write_text(page(data), "utf-8")
    return {name: folder / f"{name}.html" for name in reports}


def level_in(stepper):
    value = stepper.locator(".state div:visible", has_text="level").locator("dd")
    return int(value.inner_text().split()[0])


@pytest.mark.parametrize("name", ["sound", slow("broken"), slow("hostile"), "hostile and broken"])
def test_a_page_is_quiet_and_never_scrolls_sideways(browser, files, name):
    with visiting(browser, files[name]) as tab:
        tab.evaluate(OPEN_ALL)
        for width in (1280, 800, 375, 320):
            tab.set_viewport_size({"width": width, "height": 800})
            assert tab.evaluate(OVERFLOW) == 0, width
        assert (tab.locator("script").count(), tab.locator("img, [onerror]").count()) == (1, 0)
        if "hostile" in name:
            assert tab.locator("h1").inner_text() == HOSTILE
            assert tab.title().startswith(HOSTILE)
        if name == "hostile and broken":
            assert "<script>alert(3)</script>" in tab.locator(".excerpt:visible").inner_text()


def test_the_first_screen_has_the_answers(browser, files):
    with visiting(browser, files["sound"]) as tab:
        summary = tab.locator("#summary")
        box = summary.bounding_box()
        assert box["y"] + box["height"] <= WIDE["height"]
        for words in ("proved", "Not validated against data", "95% intervals", "±"):
            assert words in summary.inner_text()
        tab.get_by_role("navigation").get_by_text("Review").click()
        assert 0 < tab.locator("#review h2").bounding_box()["y"] < WIDE["height"]


@pytest.mark.parametrize("viewport", [WIDE, NARROW], ids=["wide", "narrow"])
def test_steppers_follow_the_mouse_and_the_keys_each_by_itself(browser, files, viewport):
    with visiting(browser, files["broken"], viewport) as tab:
        short, long = tab.locator(".stepper").all()
        assert (level_in(short), level_in(long)) == (3, 40)

        for button, level in [("Back", 2), ("First", 0), ("Next", 1), ("Last", 3)]:
            short.get_by_role("button", name=button).click()
            assert level_in(short) == level
        short.locator(".step").nth(2).click()
        assert short.locator("output").inner_text() == "Step 2 of 3, at time 2"
        assert short.locator(".changed:visible dt").all_inner_texts() == ["level"]
        assert "def fill" in short.locator(".excerpt:visible").inner_text()
        assert level_in(long) == 40

        moves = [("Home", 0), ("ArrowLeft", 0), ("ArrowRight", 1), ("ArrowDown", 2)]
        for focus in (long, long.get_by_role("slider")):
            focus.focus()
            for key, level in [*moves, ("End", 40), ("ArrowRight", 40), ("ArrowUp", 39)]:
                tab.keyboard.press(key)
                assert level_in(long) == level, key
        row, frame = (long.locator(each).bounding_box() for each in ("[aria-current=step]", ".run"))
        assert frame["y"] < row["y"] <= frame["y"] + frame["height"] - row["height"] + 1
        long.get_by_role("slider").click(position={"x": 1, "y": 5})
        assert (level_in(short), level_in(long)) == (2, 0)


def assert_whole(stepper):
    rows = stepper.locator(".step")
    assert stepper.locator(".step:visible").count() == rows.count() > 20
    assert stepper.locator(".run").evaluate("(run) => run.scrollHeight <= run.clientHeight")
    assert level_in(stepper) == 40
    assert "def fill" in stepper.inner_text()
    assert not stepper.get_by_role("button").count()


def test_without_script_the_whole_run_is_there(browser, files):
    with visiting(browser, files["broken"], java_script_enabled=False) as tab:
        assert_whole(tab.locator(".stepper").last)


def test_paper_gets_the_whole_run_and_all_that_was_folded(browser, files):
    with visiting(browser, files["broken"]) as tab:
        stepper = tab.locator(".stepper").last
        stepper.press("Home")
        tab.locator(".fault summary").last.click()
        assert not stepper.is_visible()
        tab.emulate_media(media="print")
        assert_whole(stepper)
        assert not tab.locator(".contents").is_visible()
        assert tab.pdf().startswith(b"%PDF")
        assert tab.locator(".fault[open]").count() == 1


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_the_contrast_that_wcag_asks(browser, files, scheme):
    for name in ("sound", "broken"):
        with visiting(browser, files[name], color_scheme=scheme) as tab:
            assert tab.evaluate(CONTRAST) >= 4.5


def test_long_tables_fold_with_the_worst_first(browser, files):
    assert files["crowded"].stat().st_size < 2_000_000
    with visiting(browser, files["crowded"]) as tab:
        rows = tab.locator(".comparisons tbody tr:visible")
        assert rows.count() == 12
        assert "place_499" in rows.first.inner_text()
        assert tab.evaluate("document.body.scrollHeight") < 25 * WIDE["height"]
        tab.locator("#theory .more summary").press("Enter")
        assert rows.count() == MOST_ROWS
        assert f"another {500 - MOST_ROWS}." in tab.locator("#theory").inner_text()
