"use strict";

// The theme. A browser may refuse storage to a local file; the choice then lasts for this visit.

const THEME = "heapwright-theme", root = document.documentElement.dataset;
try { root.theme = localStorage.getItem(THEME) ?? ""; } catch { root.theme = ""; }

function changeTheme() {
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
  try { localStorage.setItem(THEME, root.theme); } catch { /* See above. */ }
}

// Drawings. At the scale 1, the smallest text has 13.3 px. Only the reader may go below LEAST_SCALE.

const LEAST_SCALE = 0.8, MOST_SCALE = 4, ZOOM_STEP = 1.3;

function makeViewer(figure) {
  const view = figure.querySelector(".view"), svg = view.querySelector("svg");
  const width = svg.width.baseVal.value, height = svg.height.baseVal.value;
  let scale = 1, fittedTo = 0;

  function resize(wanted) {
    scale = wanted;
    svg.style.width = `${width * scale}px`;
    svg.style.height = `${height * scale}px`;
  }

  // The box grows with the drawing up to a limit, so it is measured at the scale 1.
  function fitting() {
    resize(1);
    return Math.min(1, (view.offsetWidth - 4) / width, (view.offsetHeight - 2) / height);
  }

  // Keeps the point (x, y) of the window in place.
  function zoom(factor, x, y) {
    const before = svg.getBoundingClientRect(), wanted = scale * factor;
    resize(Math.max(Math.min(fitting(), LEAST_SCALE / 2), Math.min(MOST_SCALE, wanted)));
    const after = svg.getBoundingClientRect();
    view.scrollLeft += after.left + (x - before.left) * after.width / before.width - x;
    view.scrollTop += after.top + (y - before.top) * after.height / before.height - y;
  }

  // What does not fit is scrolled to what matters: a leak, a change, or else the first node.
  function open() {
    resize(Math.max(LEAST_SCALE, fitting()));
    const subjects = ['[fill="mistyrose"]', '[stroke="#cd0000"]', ".node"].map((s) => svg.querySelector(s));
    const [x, y] = centreOf(subjects.find(Boolean)), [middle, level] = centreOf(view);
    view.scrollBy(x - middle, y - level);
  }

  const actions = {
    in: () => zoom(ZOOM_STEP, ...centreOf(view)),
    out: () => zoom(1 / ZOOM_STEP, ...centreOf(view)),
    fit: () => resize(fitting()),
  };
  for (const button of figure.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", actions[button.dataset.zoom]);
  }
  view.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(ZOOM_STEP ** (-event.deltaY / 100), event.clientX, event.clientY);
  }, { passive: false });
  svg.addEventListener("pointerdown", (event) => svg.setPointerCapture(event.pointerId));
  svg.addEventListener("pointermove", (event) => {
    const isDrag = event.pointerType === "mouse" && svg.hasPointerCapture(event.pointerId);
    if (isDrag) view.scrollBy(-event.movementX, -event.movementY);
  });

  return () => {
    if (view.offsetWidth && view.offsetWidth !== fittedTo) open();
    fittedTo = view.offsetWidth;
  };
}

function centreOf(element) {
  const box = element.getBoundingClientRect();
  return [box.left + box.width / 2, box.top + box.height / 2];
}

// A drawing can be measured only while it is shown. So each is fitted when it appears, or its width changes.
const viewers = new Map();

function fitDrawings(element) {
  for (const figure of element.querySelectorAll("figure")) {
    if (!figure.checkVisibility()) continue;
    if (!viewers.has(figure)) viewers.set(figure, makeViewer(figure));
    viewers.get(figure)();
  }
}

// The source

// Scrolls the box alone, so that the page stays where the reader left it.
function reveal(element, box) {
  const inner = element.getBoundingClientRect(), outer = box.getBoundingClientRect();
  const bottom = Math.min(outer.bottom, outer.top + outer.height * 0.75 + inner.height);
  if (inner.top < outer.top || inner.bottom > bottom) {
    box.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

function highlight(input, id) {
  input.querySelector(".line.current")?.classList.remove("current");
  const line = id && document.getElementById(id);
  if (!line) return;
  line.classList.add("current");
  reveal(line, line.closest(".sources"));
}

// Counterexamples

const steppers = new Map();

function makeStepper(stepper) {
  const steps = [...stepper.querySelectorAll("ol > li")];
  const frames = [...stepper.querySelectorAll(".frames > div")];
  let current = steps.length - 1;

  function show(wanted) {
    current = Math.max(0, Math.min(steps.length - 1, wanted));
    steps.forEach((step, number) => step.classList.toggle("current", number === current));
    frames.forEach((frame, number) => { frame.hidden = number !== current; });
    stepper.querySelector("output").textContent = `step ${current + 1} of ${steps.length}`;
    reveal(steps[current], steps[current].parentNode);
    highlight(stepper.closest(".input"), steps[current].dataset.line);
    fitDrawings(stepper);
  }

  function press(key) {
    const target = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: steps.length }[key];
    if (target !== undefined) show(target);
    return target !== undefined;
  }

  steps.forEach((step, number) => step.addEventListener("click", () => show(number)));
  for (const button of stepper.querySelectorAll("[data-key]")) {
    button.addEventListener("click", () => press(button.dataset.key));
  }
  show(current);
  return press;
}

function heightInView(element) {
  const box = element.getBoundingClientRect();
  return element.checkVisibility() ? Math.min(box.bottom, innerHeight) - Math.max(box.top, 0) : 0;
}

// That with the focus; else one of the file that has the focus and is in view; else the one most in view.
function stepperFor({ key, target }) {
  const own = target.closest(".stepper"), input = target.closest(".input[open]");
  if (own && heightInView(own) > 0) return own;
  if (!key.startsWith("Arrow") || target.closest(".sources, .view")) return undefined;
  const isChosen = input && heightInView(input) > 0;
  const candidates = [...steppers.keys()].filter((s) => isChosen ? input.contains(s) : heightInView(s) > 0);
  const inView = (stepper) => Math.max(0, heightInView(stepper));
  return candidates.sort((one, other) => inView(other) - inView(one))[0];
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const stepper = stepperFor(event);
  if (stepper && steppers.get(stepper)(event.key)) event.preventDefault();
}

// Files

const prepared = new Set();

// The work waits until a file is first opened, so a page of many files loads quickly.
function prepare(input) {
  if (input.open && !prepared.has(input)) {
    prepared.add(input);
    for (const stepper of input.querySelectorAll(".stepper")) steppers.set(stepper, makeStepper(stepper));
    highlight(input, input.dataset.line);
  }
  fitDrawings(input);
}

function openFile(hash) {
  const input = document.getElementById(hash.slice(1));
  if (!input?.matches(".input")) return;
  input.open = true;
  prepare(input);
  input.scrollIntoView();
  input.querySelector("summary").focus({ preventScroll: true });
}

function onClick(event) {
  const place = event.target.closest("a.place"), file = event.target.closest("nav a");
  if (!event.target.closest(".legend")) document.querySelector(".legend")?.removeAttribute("open");
  if (place) {
    event.preventDefault();
    highlight(place.closest(".input"), place.hash.slice(1));
    document.getElementById(place.hash.slice(1)).scrollIntoView({ block: "nearest" });
  } else if (file) {
    event.preventDefault();
    if (location.hash !== file.hash) history.pushState(null, "", file.hash);
    openFile(file.hash);
  }
}

document.addEventListener("DOMContentLoaded", () => {
  for (const input of document.querySelectorAll(".input")) {
    input.addEventListener("toggle", () => prepare(input));
    prepare(input);
  }
  openFile(location.hash);
  addEventListener("resize", () => fitDrawings(document));
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", onClick);
  document.getElementById("theme").addEventListener("click", changeTheme);
});
