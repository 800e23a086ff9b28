// Draws boxes and outlines on a picture: labels to teach from, or a camera's zones to ignore.
import { api } from "./api.js";
import { shortcut } from "./keys.js";
import { Viewer } from "./viewer.js";

const editor = document.querySelector("[data-shapes]");
const { picture, width, height, url, next, shapes: purpose } = editor.dataset;
const shapes = JSON.parse(document.getElementById("shapes").textContent);
const viewer = new Viewer(editor.querySelector(".viewer"));
const list = editor.querySelector("ol");
const className = editor.querySelector("[name=class]");
const error = editor.querySelector("[role=alert]");
let selected = null;
let unsaved = false;

function mark(shape, index) {
  const text = `${index + 1} ${shape.label}`;
  const tone = shape === selected ? "busy" : purpose === "zones" ? "unknown" : "alarm";
  return { shape, text, tone, ...(shape.points.length === 2 ? { box: shape.points.flat() } : { outline: shape.points }) };
}

function row(shape) {
  const item = editor.querySelector("template").content.firstElementChild.cloneNode(true);
  item.shape = shape;
  const name = item.querySelector("input");
  if (name) name.value = shape.label;
  item.addEventListener("input", () => change(() => (shape.label = name.value), false));
  item.addEventListener("focusin", () => select(shape));
  item.querySelector("button").addEventListener("click", () => remove(shape));
  return item;
}

function select(shape) {
  selected = shape;
  viewer.setMarks(shapes.map(mark));
  for (const item of list.children) item.classList.toggle("selected", item.shape === shape);
}

function change(edit, relist = true) {
  edit();
  unsaved = true;
  if (relist) list.replaceChildren(...shapes.map(row));
  select(selected);
}

const remove = (shape) => shapes.includes(shape) && change(() => shapes.splice(shapes.indexOf(shape), 1));

// Drawing goes on, shape after shape, until Esc.
async function draw(kind) {
  for (let drawn; (drawn = await viewer.draw(kind)); ) {
    const [x0, y0, x1, y1] = drawn.box;
    const box = purpose === "zones" ? [[x0, y0], [x1, y0], [x1, y1], [x0, y1]] : [[x0, y0], [x1, y1]];
    change(() => shapes.push((selected = { label: className?.value ?? "", points: kind === "box" ? box : drawn.outline })));
  }
}

async function save() {
  const request = purpose === "zones" ? { method: "PATCH", json: { ignored: shapes.map((shape) => shape.points) } } : { method: "PUT", json: { shapes } };
  if (![...list.querySelectorAll("input")].every((name) => name.reportValidity())) return;
  try {
    await api(url, request);
    unsaved = false;
    location.assign(next);
  } catch ({ message }) {
    Object.assign(error, { hidden: false, textContent: message });
  }
}

const actions = { box: () => draw("box"), outline: () => draw("outline"), save };
for (const button of editor.querySelectorAll("[data-action]")) button.addEventListener("click", actions[button.dataset.action]);
viewer.element.addEventListener("markclick", ({ detail }) => select(detail.shape));
document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (key === "delete" || key === "backspace") remove(selected);
  else if (key) editor.querySelector(`[data-action][data-key="${CSS.escape(key)}"]`)?.click();
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

list.replaceChildren(...shapes.map(row));
viewer.show({ picture, size: [Number(width), Number(height)], marks: shapes.map(mark) });
