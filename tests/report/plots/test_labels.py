"""Labels as Chromium lays them out."""

from tests.report.plots.samples import gallery, odd_plots
from verides.report import plots
from verides.report.plots.canvas import NARROWEST

# A text's box is taller than its letters, so boxes may overlap by a few pixels from above.
FAULTS = """() => [...document.querySelectorAll("svg.chart")].flatMap(chart => {
  const frame = chart.getBoundingClientRect(), faults = [], seen = [];
  for (const text of chart.querySelectorAll("text")) {
    const a = text.getBoundingClientRect(), words = text.textContent;
    if (!words) continue;
    if (a.height < 11) faults.push(`small: ${words}`);
    if (a.left < frame.left - 2 || a.right > frame.right + 2
        || a.top < frame.top - 2 || a.bottom > frame.bottom + 2) faults.push(`outside: ${words}`);
    for (const [other, b] of seen)
      if (a.left < b.right - 1 && b.left < a.right - 1
          && a.top < b.bottom - 3 && b.top < a.bottom - 3) faults.push(`${words} on ${other}`);
    seen.push([words, a]);
  }
  return faults;
})"""


def test_labels_neither_collide_nor_leave_their_plot(browser):
    drawn = [
        *gallery(),
        *gallery("centre.examination_room[12].waiting_time_of_non_trauma_patients", 1e-12),
        *gallery("wait", 1e3, 1e9),
        *(plot for seed in range(12) for plot in odd_plots(seed)),
    ]
    with browser.new_page() as page:
        for across, font in [(NARROWEST, "Inter"), (NARROWEST, "DejaVu Sans"), (600, "Inter")]:
            style = f"body {{ width: {across}px; font-family: {font}, sans-serif }} {plots.STYLE}"
            page.set_content(f"<!doctype html><style>{style}</style>{''.join(drawn)}")
            assert page.locator("svg.chart").count() == sum(map(bool, drawn))
            assert page.evaluate(FAULTS) == []
