"use strict";

// Scrolls the box alone, so that the page stays where the reader left it.
function reveal(element, box) {
  const inner = element.getBoundingClientRect(), outer = box.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - outer.height / 2;
  }
}

function highlight(line) {
  const sources = line.closest(".sources");
  sources.querySelector(".current")?.classList.remove("current");
  line.classList.add("current");
  reveal(line, sources);
}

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
    const line = document.getElementById(steps[current].dataset.line);
    if (line) highlight(line);
  }

  function press(key) {
    const target = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: steps.length }[key];
    if (target !== undefined) show(target);
    return target !== undefined;
  }

  steps.forEach((step, number) => step.addEventListener("click", () => show(number)));
  for (const button of stepper.querySelectorAll("button")) {
    button.addEventListener("click", () => press(button.dataset.key));
  }
  stepper.closest("details").addEventListener("toggle", () => show(current));
  show(current);
  return press;
}

const steppers = new Map([...document.querySelectorAll(".stepper")].map((s) => [s, makeStepper(s)]));

// Keys go to the counterexample that has the focus; with none, arrows go to the first in view.
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const inView = (stepper) => {
    const box = stepper.getBoundingClientRect();
    return stepper.closest("details").open && box.bottom > 0 && box.top < innerHeight;
  };
  const isFree = event.key.startsWith("Arrow") && !event.target.closest(".sources");
  const stepper = event.target.closest(".stepper") ?? (isFree && [...steppers.keys()].find(inView));
  if (stepper && steppers.get(stepper)(event.key)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.place");
  const line = link && document.getElementById(link.hash.slice(1));
  if (line) {
    event.preventDefault();
    highlight(line);
    line.scrollIntoView({ block: "nearest" });
  }
});

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
});
