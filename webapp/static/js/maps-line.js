// The kilometre map: moves the window, keeps it in the address, and asks the server what is in it.
import { api } from "./api.js";
import { Diagram, GUTTER, spotUrl } from "./maps-diagram.js";
import { showLists } from "./maps-lists.js";

const SHORTEST = 0.6; // metres: one sleeper
const SETTLE_MS = 90;
const REFRESH_MS = 20_000;
const card = document.getElementById("line-map");
const svg = card.querySelector(".diagram");
const form = document.getElementById("choices");
const problem = document.getElementById("problem");
const line = { start: Number(card.dataset.start), end: Number(card.dataset.end) };
const changeButtons = [...document.querySelectorAll("[data-change]")];
const words = { ...card.dataset, ...Object.fromEntries(changeButtons.map(({ dataset }) => [dataset.change, dataset.name])) };
const diagram = new Diagram(svg, line, words);
const choices = ["track", "run", "against"].map((name) => form.elements[name]);
let view, map, timer, request, frame, only;

function draw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => map && diagram.draw(map, view));
}

async function load() {
  const chosen = choices.filter((select) => select.value).map((select) => [select.name, select.value]);
  const query = new URLSearchParams([...chosen, ["start", view.start.toFixed(2)], ["end", view.end.toFixed(2)]]);
  history.replaceState(null, "", `?${query}`);
  request = new AbortController();
  const { signal } = request;
  try {
    const answer = await api(`${card.dataset.url}?${query}`, { signal });
    if (signal.aborted) return;
    if (JSON.stringify(answer) !== JSON.stringify(map)) {
      map = answer;
      document.getElementById("window").textContent = map.title;
      diagram.draw(map, view);
      showLists(map, words, only);
    }
    problem.hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    Object.assign(problem, { textContent: error.message, hidden: false });
  }
  card.removeAttribute("aria-busy");
  timer = setTimeout(load, REFRESH_MS);
}

function show(start, end) {
  const length = Math.min(Math.max(end - start, SHORTEST), line.end - line.start);
  const from = Math.max(line.start, Math.min((start + end - length) / 2, line.end - length));
  view = { start: from, end: from + length };
  card.setAttribute("aria-busy", "true");
  draw();
  request?.abort();
  clearTimeout(timer);
  timer = setTimeout(load, SETTLE_MS);
}

const length = () => view.end - view.start;
const shareAt = (clientX) => (clientX - svg.getBoundingClientRect().left - GUTTER) / diagram.width;
const metresAt = (clientX) => view.start + shareAt(clientX) * length();
const move = (metres) => show(view.start + metres, view.end + metres);

function zoom(factor, about = (view.start + view.end) / 2) {
  const scale = Math.max(factor, SHORTEST / length());
  show(about - (about - view.start) * scale, about + (view.end - about) * scale);
}

function showAround({ from, to }) {
  const margin = Math.max((to - from) / 10, 1);
  show(Number(from) - margin, Number(to) + margin);
}

// A run belongs to one track, and is compared only with another run over it.
function narrowChoices() {
  const [track, run, against] = choices;
  const trackOf = (select) => select.selectedOptions[0]?.dataset.track;
  for (const option of run.options) option.hidden = Boolean(option.value && track.value) && option.dataset.track !== track.value;
  if (run.selectedOptions[0]?.hidden) run.value = "";
  for (const option of against.options) option.hidden = Boolean(option.value) && (option.dataset.track !== trackOf(run) || option.value === run.value);
  if (against.selectedOptions[0]?.hidden) against.value = "";
  against.disabled = !run.value;
}

form.addEventListener("change", ({ target }) => {
  if (!choices.includes(target)) return;
  narrowChoices();
  move(0);
});
for (const button of card.querySelectorAll("[data-zoom]")) button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
for (const button of changeButtons) {
  button.addEventListener("click", () => {
    only = only === button.dataset.change ? undefined : button.dataset.change;
    showLists(map, words, only);
  });
}

svg.addEventListener("wheel", (event) => {
  if (!map) return;
  event.preventDefault();
  const [x, y] = [event.deltaX, event.deltaY].map((delta) => (event.deltaMode ? delta * 30 : delta));
  if (Math.abs(x) > Math.abs(y)) move((x / diagram.width) * length());
  else zoom(Math.exp(y * (event.ctrlKey ? 0.01 : 0.004)), metresAt(event.clientX));
}, { passive: false });

svg.addEventListener("keydown", (event) => {
  const actions = {
    "+": () => zoom(0.4),
    "=": () => zoom(0.4),
    "-": () => zoom(2.5),
    0: () => show(line.start, line.end),
    ArrowLeft: () => move(-length() / 4),
    ArrowRight: () => move(length() / 4),
    ...(event.target.dataset.from && { Enter: () => showAround(event.target.dataset), " ": () => showAround(event.target.dataset) }),
  };
  if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  actions[event.key]();
});

const pointers = new Map();
let dragged = false;
svg.addEventListener("dragstart", (event) => event.preventDefault());
svg.addEventListener("pointerdown", (event) => {
  if (event.button || !map) return;
  pointers.set(event.pointerId, event.clientX);
  dragged = false;
});
svg.addEventListener("pointermove", ({ pointerId, clientX }) => {
  const last = pointers.get(pointerId);
  if (last === undefined || (!dragged && Math.abs(clientX - last) < 5)) return;
  dragged = true;
  svg.setPointerCapture(pointerId);
  pointers.set(pointerId, clientX);
  const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
  if (other === undefined) move(((last - clientX) / diagram.width) * length());
  else zoom((Math.abs(last - other) + 20) / (Math.abs(clientX - other) + 20), metresAt(other));
});
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, ({ pointerId }) => pointers.delete(pointerId));

document.addEventListener("click", (event) => {
  const { target, clientX } = event;
  if (dragged && event.detail && svg.contains(target)) return event.preventDefault();
  const stretch = target.closest("[data-from]")?.dataset;
  const band = target.closest("[data-spot]")?.dataset;
  if (stretch) showAround(stretch);
  else if (band) location.href = spotUrl({ url: band.spot }, band.task, Math.max(band.low, Math.min(band.high, metresAt(clientX))));
  else if (target.closest(".overview")) move(line.start + shareAt(clientX) * (line.end - line.start) - (view.start + view.end) / 2);
});

const asked = new URLSearchParams(location.search);
for (const select of choices) {
  select.value = asked.get(select.name) ?? "";
  if (select.selectedIndex < 0) select.value = "";
}
narrowChoices();
const edge = (name) => (Number.isFinite(parseFloat(asked.get(name))) ? parseFloat(asked.get(name)) : line[name]);
show(edge("start"), edge("end"));
addEventListener("resize", draw);
