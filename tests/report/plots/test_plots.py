"""Marks are read back against the printed ticks, as a reader would read them."""

import math
import random
import re
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from tests.report.plots import samples
from tests.report.plots.samples import MARKUP, odd_plots
from verides.report import plots
from verides.report.plots.intervals import strip
from verides.report.plots.scales import brief, scale


def number(text):
    text = text.replace("\N{MINUS SIGN}", "-").replace(",", "")
    return float(text.replace("k", "e3").replace("M", "e6"))


def across(mark, key):
    return float(mark.get(key).removesuffix("%"))


class Reading:
    def __init__(self, svg):
        self.root = ElementTree.fromstring(svg)
        self.texts = [each.text for each in self.root.iter("text")]

    def marks(self, kind):
        return [each for each in self.root.iter() if f"c-{kind}" in each.get("class", "").split()]

    def x(self, percent):
        ticks = [each for each in self.marks("tick") if each.get("text-anchor") == "middle"]
        return self._between([(across(each, "x"), each.text) for each in ticks], percent)

    def y(self, pixels):
        labels = [each.text for each in self.marks("tick") if each.get("text-anchor") == "end"]
        places = [float(each.get("y1")) for each in self.marks("grid")]
        return self._between(list(zip(places, labels, strict=True)), pixels)

    @staticmethod
    def _between(ticks, place):
        (a, first), (b, last) = ticks[0], ticks[-1]
        return number(first) + (number(last) - number(first)) * (place - a) / (b - a)

    def corners(self, kind):
        [holder] = [each for each in self.root.iter("svg") if each[0] in self.marks(kind)]
        top, height = float(holder.get("y")), float(holder.get("height"))
        found = []
        for command, numbers in re.findall(r"([MHV])([\d ]+)", holder[0].get("d")):
            values = [int(each) for each in numbers.split()]
            if command == "M":
                found += zip(values[::2], values[1::2], strict=True)
            else:
                x, y = found[-1]
                found.append((values[0], y) if command == "H" else (x, values[0]))
        return [(self.x(x / 10), self.y(top + height * y / 1000)) for x, y in found]

    def upright(self, kind):
        return [self.x(across(each, "x1")) for each in self.marks(kind)]

    def level(self, kind):
        return [self.y(float(each.get("y1"))) for each in self.marks(kind)]


def near(expected, error=0.02):
    return [pytest.approx(each, abs=error) for each in expected]


def test_a_density_and_its_mean():
    triangle = [(2, 0), (3, 0.5), (6, 0)]
    read = Reading(plots.density(samples.law("density", triangle, 11 / 3)))
    assert read.corners("line") == near(triangle, 0.005)
    assert read.upright("mark") == near([11 / 3])
    assert {"mean 3.67", "minutes"} <= set(read.texts)


def test_a_pole_is_cut_off_and_said_to_be():
    points = [(x, 0.5 / math.sqrt(x)) for x in (1e-9, *(i / 50 for i in range(1, 51)))]
    read = Reading(plots.density(samples.law("density", points)))
    assert "density, cut off at the top" in read.texts
    assert read.corners("line")[-1] == pytest.approx((1, 0.5), abs=0.02)


def test_masses_stand_on_their_values():
    read = Reading(plots.density(samples.law("mass", [(-1, 0.25), (4, 0.75)], 2.75)))
    assert read.corners("line") == near([(-1, 0), (-1, 0.25), (4, 0), (4, 0.75)], 0.005)


def test_many_categories_are_pooled_and_none_is_lost():
    read = Reading(plots.density(samples.law("categories", [(f"c{i}", 0.02) for i in range(50)])))
    assert "39 others" in read.texts
    assert sum(number(each.text[:-1]) for each in read.marks("label")) == 100


def test_a_histogram():
    series = samples.bins([0, 5, 10], [0.6, 0.3], 2, {"0.9": 10}, beyond=0.1)
    read = Reading(plots.histogram(series, "h"))
    outline = [(0, 0), (0, 60), (5, 60), (5, 0), (5, 0), (5, 30), (10, 30), (10, 0)]
    assert read.corners("bars") == near(outline, 0.05)
    assert read.upright("mark") + read.upright("guide") == near([2, 10])
    assert {"wait (h)", "Not shown: 10% above 10"} <= set(read.texts)


def test_a_path_holds_each_value_until_the_next():
    read = Reading(plots.paths(samples.path({"queue": [(0, 0), (2, 3), (2, 1)]}, 10)))
    assert read.corners("steps") == near([(0, 0), (2, 0), (2, 3), (2, 3), (2, 1), (10, 1)])


def test_thinning_keeps_the_peaks():
    points = [(t, {31_337: 40, 7_001: -20}.get(t, t % 3)) for t in range(50_000)]
    svg = plots.paths(samples.path({"queue": points}, 50_000))
    heights = [y for _, y in Reading(svg).corners("steps")]
    assert [min(heights), max(heights)] == near([-20, 40], 0.1)
    assert len(svg) < 20_000


def test_a_warm_up_with_a_gap():
    values = [0, 1, None, 3]
    read = Reading(plots.warmup(*samples.settling([10, 20, 30, 40], values, level=2.5, cut=15)))
    assert read.corners("specks") == near([(10, 0), (20, 1), (40, 3)])
    assert read.upright("mark") + read.level("reference") == near([15, 2.5])


def test_smoothing_keeps_a_ramp_and_damps_noise():
    times = list(range(80))
    read = Reading(plots.warmup(*samples.settling(times, [t + 11 * (-1) ** t for t in times])))
    assert all(abs(y - x) < 1.2 for x, y in read.corners("line")[5:-5])


def test_convergence():
    points = [(2, 4.9, -60, 70), (10, 4, 3, 5), (20, 4.4, 4, 4.8)]
    read = Reading(plots.convergence(samples.narrowing(points, 4.5, 0.25)))
    assert read.corners("line") == near([(2, 4.9), (10, 4), (20, 4.4)])
    assert read.level("reference") + read.level("guide") == near([4.5, 4.25, 4.75])
    for corner in near([(10, 3), (10, 5), (20, 4), (20, 4.8)]):
        assert corner in read.corners("wash")


def test_many_replications_get_a_log_scale_that_shows_the_end():
    points = [(n, 5 + 9 / n, 5 - 9 / n**0.5, 5 + 19 / n**0.5) for n in (2, 10, 100, 1000, 10_000)]
    read = Reading(plots.convergence(samples.narrowing(points)))
    ticks = [each for each in read.marks("tick") if each.get("text-anchor") == "middle"]
    assert [each.text for each in ticks] == ["10", "100", "1,000", "10,000"]
    places = [100 * math.log(n / 2, 5000) for n in (10, 100, 1000, 10_000)]
    assert [across(each, "x") for each in ticks] == near(places)
    assert [y for _, y in read.corners("line")[-3:]] == near([5.09, 5.009, 5.0009], 0.002)
    assert max(read.level("grid")) <= 6


def test_a_tornado_ranks_by_effect_and_puts_trouble_first():
    moved = {
        "slight": [(0.1, -0.2, 0.4)] * 2,
        "strong": [(-3, -4, -2), (2, 1, 3)],
        "fragile": ["unstable", "refused"],
    }
    read = Reading(plots.tornado(samples.effects(moved), "wait"))
    assert [each.text.split()[0] for each in read.marks("name")[:3]] == [*reversed(moved)]
    bars = [(across(each, "x"), across(each, "width")) for each in read.marks("bar")]
    assert [(read.x(x), read.x(x + wide)) for x, wide in bars] == near([(-3, 0), (0, 2)])
    assert read.upright("whisker") == near([-4, 1, -0.2, -0.2])
    assert len(read.marks("hollow")) == 2
    assert {"no steady state", "refused"} <= set(read.texts)


def test_an_interval_against_its_tolerance():
    read = Reading(plots.gauge(samples.comparison(10.5, 9.75, 11.25, "inconclusive")))
    [band], [line], [ring] = map(read.marks, ("tolerance", "interval", "ring"))
    places = across(line, "x1"), across(ring, "cx"), across(line, "x2")
    values = [9 + 2 * (each - across(band, "x")) / across(band, "width") for each in places]
    assert values == near([9.75, 10.5, 11.25])


@pytest.mark.parametrize(
    ("mean", "low", "high", "tolerance", "places"),
    [
        (10, 9, 11, 1, (30, 50, 70, 30, 70)),
        (10.5, None, None, 1, (60, 60, 60, 30, 70)),
        (1e300, -1e300, 1e308, 1e-300, (0, 100, 100, 30, 70)),
        (9, None, None, 0, (0, 0, 0, 50, 50)),
    ],
)
def test_marks_are_placed_by_tolerances(mean, low, high, tolerance, places):
    found = {"mean": mean, "low": low, "high": high, "expected": 10, "tolerance": tolerance}
    assert strip(found | {"verdict": "fail"}) == places


def test_verdicts_differ_without_colour():
    verdicts = ("pass", "fail", "inconclusive")
    drawn = [str(plots.gauge(samples.comparison(10, 9, 11, each))) for each in verdicts]
    assert len({re.sub("|".join(verdicts), "", each) for each in drawn}) == 3


def test_nothing_to_show_is_no_plot():
    assert {
        plots.density(samples.law("density", [(math.nan, 1)])),
        plots.density(samples.law("mass", []) | {"plot": None}),
        plots.histogram(samples.bins([], [])),
        plots.paths(samples.path({"queue": []}, None, None)),
        plots.warmup(*samples.settling([1], [None])),
        plots.convergence(samples.narrowing([])),
        plots.gauge(samples.comparison(None, None, None)),
        plots.tornado(samples.effects({}), "wait"),
    } == {""}


def test_text_stays_text():
    for svg in samples.gallery(MARKUP + "\x00\ud800\uffff"):
        tags = {each.tag for each in ElementTree.fromstring(svg.encode()).iter()}
        assert not any("script" in tag for tag in tags)
    assert MARKUP in Reading(plots.paths(samples.path({MARKUP: [(0, 1)]}, 1))).texts


def test_labels_have_the_digits_that_their_scale_needs():
    assert [brief(each) for each in (1234.5, 0.012345, 1e15, -0.0)] == [
        *("1,234", "0.0123", "1e15", "0")
    ]
    assert scale([1000, 1001]).written(1000.25) == "1,000.25"


def test_ticks_are_round_short_and_true():
    draw = random.Random(1)
    lowered = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
    for _ in range(1500):
        low = draw.choice((-1, 0, 1)) * 10 ** draw.uniform(-14, 16)
        high = low + (abs(low) or 1) * 10 ** draw.uniform(-9, 3)
        axis = scale([low, high], snug=draw.random() < 0.5)
        assert axis.low <= low and high <= axis.high and 2 <= len(axis.ticks) <= 5
        power, origin = re.fullmatch(r"(?:.10(\S+))? ?(.*)", axis.note).groups()
        factor = 10.0 ** int((power or "0").translate(lowered))
        for value, label in axis.ticks:
            said = number(label) * factor + number(origin.replace(" ", "") or "0")
            assert len(label) <= 6 and abs(said - value) < (high - low) * 1e-5
        for (a, _), (b, _) in pairwise(axis.ticks):
            assert f"{b - a:.2e}"[:4] in ("1.00", "2.00", "5.00")


def test_any_data_stays_inside_the_frame():
    for seed in range(150):
        for svg in filter(None, odd_plots(seed)):
            root = ElementTree.fromstring(svg)
            assert root[0].tag == "title" and root.get("role") == "img"
            for mark in list(root.iter())[1:]:
                for key in mark.attrib.keys() & {"x", "x1", "x2", "cx"}:
                    right = across(mark, key) + float(mark.get("width", "0%")[:-1])
                    assert 0 <= across(mark, key) <= right <= 100.02, seed
                for key in mark.attrib.keys() & {"y", "y1", "y2", "cy"}:
                    bottom = float(mark.get(key)) + float(mark.get("height", 0))
                    assert 0 <= float(mark.get(key)) <= bottom <= int(root.get("height")), seed
                if "viewBox" in mark.attrib:
                    assert re.fullmatch(r"([MHVh ](1000|\d{1,3})|Z)+", mark[0].get("d")), seed


def test_the_same_data_gives_the_same_bytes():
    assert samples.gallery() == samples.gallery()
