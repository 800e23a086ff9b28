// The audit page: one key for each answer, and boxes around the faults.
import { shortcut } from "./keys.js";
import { Viewer } from "./viewer.js";

document.addEventListener("keydown", (event) => {
  const button = [...document.querySelectorAll("[data-press]")].find((each) => each.dataset.press === shortcut(event));
  // A key held down would pass pictures that nobody has looked at.
  if (button && !button.hidden && !event.repeat && !document.querySelector(".viewer.drawing")) button.click();
});

const form = document.querySelector("#answer");
if (form) start();

async function start() {
  const source = JSON.parse(document.querySelector("#source").textContent);
  const viewer = new Viewer(document.querySelector(".viewer"));
  const part = form.querySelector("#part");
  const list = form.querySelector(".marked");
  const [faulty, clean, unsure] = ["faulty", "clean", "unsure"].map((answer) => form.querySelector(`[value=${answer}]`));
  const mark = form.querySelector("#mark");
  const faults = new Map(); // by their line in the list
  const watched = new Set();
  let time = null;

  function update() {
    const here = [...faults.values()].filter((fault) => fault.time === time);
    viewer.setMarks([...source.marks, ...here.map(({ box }) => ({ box, tone: "fault" }))]);
    faulty.hidden = !faults.size;
    for (const button of [clean, unsure]) if (button) button.hidden = faults.size > 0;
  }

  async function show() {
    time = null;
    const shown = await viewer.show({ ...source, clip: source.clips[part?.value]?.url });
    watched.add(part?.value);
    mark.disabled = !shown;
    clean.disabled = !shown || watched.size < source.clips.length;
    update();
  }

  async function draw() {
    if (part && time === null) {
      time = Math.min(source.clips[part.value].start + viewer.video.currentTime, source.duration);
      await viewer.show({ ...source, picture: `${source.picture}&time=${time}` });
    }
    const drawn = await viewer.draw("box");
    if (drawn) {
      const line = list.appendChild(form.querySelector("template").content.firstElementChild.cloneNode(true));
      faults.set(line, { box: drawn.box, time });
      line.querySelector("button").addEventListener("click", () => {
        faults.delete(line);
        line.remove();
        faults.size ? update() : show();
      });
    }
    drawn || faults.size ? update() : show();
  }

  mark.addEventListener("click", draw);
  part?.addEventListener("change", show);
  form.addEventListener("submit", (event) => {
    if (form.ariaBusy) return event.preventDefault();
    form.ariaBusy = "true";
    const marked = [...faults].map(([line, fault]) => ({ ...fault, label: line.querySelector("select").value }));
    form.elements.faults.value = JSON.stringify(marked);
  });
  await show();
}
