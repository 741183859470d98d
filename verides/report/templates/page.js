"use strict";
// The page is complete without this. It only chooses what is shown, and never writes markup.

const KEYS = {
  Home: "first", End: "last",
  ArrowLeft: "back", ArrowUp: "back", ArrowRight: "next", ArrowDown: "next",
};

function enliven(stepper) {
  const all = (selector) => [...stepper.querySelectorAll(selector)];
  const [rows, moments, excerpts, buttons] = [".step", ".moment", ".excerpt", "button"].map(all);
  const [controls, run, slider, output] =
    [".controls", ".run", "input", "output"].map((selector) => stepper.querySelector(selector));
  const last = rows.length - 1;
  let at = last;
  const target = (move) =>
    ({ first: 0, back: Math.max(at - 1, 0), next: Math.min(at + 1, last), last })[move];

  function show(step) {
    at = step;
    const { title, excerpt } = moments[at].dataset;
    rows.forEach((row, index) => row.setAttribute("aria-current", index === at && "step"));
    moments.forEach((moment, index) => moment.classList.toggle("current", index === at));
    for (const each of excerpts) each.classList.toggle("current", each.dataset.excerpt === excerpt);
    // A disabled button would drop the focus, and the keys with it.
    for (const each of buttons) each.setAttribute("aria-disabled", target(each.dataset.move) === at);
    slider.value = at;
    slider.setAttribute("aria-valuetext", title);
    output.textContent = title;
    reveal();
  }

  // Unlike scrollIntoView, this leaves the page itself where it is.
  function reveal() {
    const [row, frame] = [rows[at], run].map((each) => each.getBoundingClientRect());
    const top = frame.top + run.querySelector("thead").offsetHeight;
    run.scrollTop += Math.min(row.top - top, Math.max(row.bottom - frame.bottom, 0));
  }

  for (const each of buttons) each.addEventListener("click", () => show(target(each.dataset.move)));
  rows.forEach((row, index) => row.addEventListener("click", () => show(index)));
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  stepper.addEventListener("keydown", (event) => {
    if (!(event.key in KEYS) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(target(KEYS[event.key]));
  });
  stepper.closest("details").addEventListener("toggle", reveal);
  stepper.tabIndex = 0;
  stepper.classList.add("live");
  controls.hidden = false;
  show(last);
}

document.querySelectorAll(".stepper").forEach(enliven);

// Not every browser lets a style sheet open them for printing.
addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not([open])")];
  const setOpen = (open) => closed.forEach((each) => { each.open = open; });
  setOpen(true);
  addEventListener("afterprint", () => setOpen(false), { once: true });
});
