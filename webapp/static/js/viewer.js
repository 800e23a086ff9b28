// The picture viewer of "pictures/viewer.html". Everything is in the pixels of the upright original.
// A source is { picture, size } with, optionally: marks [{ box, outline, text, tone, faint }], focus (a box), heat,
// clip, and others [{ picture, size, at, title }] to compare with. With `beside`, the first of them shows unasked.
import { shortcut } from "./keys.js";
import { Pane, boxAround, load } from "./viewer-pane.js";

const BLINK_MS = 450;
const NUDGES = { "[": ["brightness", -1], "]": ["brightness", 1], ";": ["contrast", -1], "'": ["contrast", 1] };
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

export const preload = (source) => load(source.picture).catch(() => null);

export class Viewer {
  #on = { boxes: true, outlines: true, clip: true }; // the toggles, which last from picture to picture
  #marks = [];
  #pointers = new Map();
  #other = 0;
  #source; #main; #companion; #heat; #view; #sketch; #blinked; #blinking; #dragged;

  constructor(element) {
    this.element = element;
    this.panes = [...element.querySelectorAll(".pane:not(.clip)")].map((pane) => new Pane(pane));
    this.video = element.querySelector("video");
    this.tools = Object.fromEntries([...element.querySelectorAll("[data-tool]")].map((tool) => [tool.dataset.tool, tool]));
    for (const [name, tool] of Object.entries(this.tools)) tool.addEventListener("click", () => this.#use(name));
    for (const pane of this.panes) this.#listen(pane);
    element.addEventListener("input", () => this.#light());
    document.addEventListener("keydown", (event) => this.#key(event), { capture: true });
    new ResizeObserver(() => this.#main && this.#arrange()).observe(element.querySelector(".panes"));
  }

  // Resolves to whether this picture is now on screen. The one before it is hidden at once.
  async show(source) {
    this.#finish(null);
    this.#source = source;
    this.element.classList.add("loading");
    const image = await preload(source);
    if (this.#source !== source) return false;
    this.#hint(image ? null : "failed");
    if (!image) return false;
    this.#main = { ...source, image, at: [0, 0, ...source.size] };
    this.#companion = this.#heat = null;
    this.#other = 0;
    this.element.classList.remove("loading");
    this.setMarks(source.marks ?? [], false);
    this.#arrange();
    this.#fetchExtras();
    return true;
  }

  setMarks(marks, paint = true) {
    this.#marks = marks;
    const { focus, heat, others, clip } = this.#source ?? {};
    const useful = {
      boxes: marks.some((mark) => mark.box),
      outlines: marks.some((mark) => mark.box && mark.outline?.length),
      focus, heat, clip, beside: others?.length, blink: others?.length,
    };
    for (const [name, has] of Object.entries(useful)) this.tools[name].hidden = !has;
    if (paint) this.#paint();
  }

  // Resolves to { box, outline }, or to null if the user gives up.
  draw(kind = "box") {
    this.#finish(null);
    this.element.classList.add("drawing");
    this.#hint(kind);
    this.panes[0].element.focus();
    return new Promise((resolve) => (this.#sketch = { kind, points: [], resolve }));
  }

  get drawing() {
    return Boolean(this.#sketch);
  }

  #finish(points) {
    if (!this.#sketch) return;
    const { kind, resolve } = this.#sketch;
    this.#sketch = null;
    this.element.classList.remove("drawing");
    this.#hint(null);
    this.#paint();
    resolve(points && { box: boxAround(points), outline: kind === "outline" ? points : [] });
  }

  #hint(name) {
    for (const hint of this.element.querySelectorAll(".hint")) hint.hidden = hint.dataset.hint !== name;
  }

  #pressed(name) {
    return Boolean(this.#on[name] ?? (name === "beside" && this.#source.beside));
  }

  #active(name) {
    return this.#pressed(name) && !this.tools[name].hidden;
  }

  async #fetchExtras() {
    const source = this.#source;
    const other = (this.#active("beside") || this.#active("blink")) && source.others[this.#other];
    const [image, heat] = await Promise.all([other && preload(other), this.#active("heat") && preload({ picture: source.heat })]);
    if (this.#source !== source || !(image || heat)) return;
    this.#companion = image && { at: this.#main.at, ...other, image };
    this.#heat = heat;
    this.#paint();
  }

  #use(name) {
    if (!this.#main) return;
    if (name === "in" || name === "out") return this.#zoom(name === "in" ? 1.5 : 1 / 1.5);
    if (name === "whole") this.#on.focus = false;
    else if (name === "beside" && this.#pressed(name) && this.#other + 1 < this.#source.others.length) this.#other += 1;
    else this.#on[name] = !this.#pressed(name);
    if (name === "beside" && !this.#on.beside) this.#other = 0;
    if (name === "beside" || name === "blink") this.#on[name === "blink" ? "beside" : "blink"] = false;
    this.#arrange(["whole", "focus", "beside", "clip"].includes(name));
    this.#fetchExtras();
  }

  #arrange(refit = true) {
    for (const [name, tool] of Object.entries(this.tools)) if (tool.ariaPressed) tool.ariaPressed = String(this.#pressed(name));
    const [width, height] = this.#main.size;
    const area = this.element.querySelector(".panes");
    this.element.classList.toggle("stacked", width / height > (1.3 * area.clientWidth) / area.clientHeight);
    this.panes[1].element.hidden = !this.#active("beside");
    this.#play(this.#active("clip") && this.#source.clip);
    clearInterval(this.#blinking);
    this.#blinked = false;
    if (this.#active("blink")) this.#blinking = setInterval(() => ((this.#blinked = !this.#blinked), this.#paint()), BLINK_MS);
    for (const pane of this.panes) pane.measure();
    if (refit) this.#view = this.#framing();
    this.#paint();
  }

  #play(clip) {
    this.video.parentElement.hidden = !clip;
    if (this.video.dataset.clip === (clip || "")) return;
    this.video.dataset.clip = clip || "";
    this.video.removeAttribute("src");
    this.video.load();
    if (clip) Object.assign(this.video, { autoplay: true, src: clip });
  }

  #fit([x0, y0, x1, y1]) {
    const { width, height } = this.panes[0];
    return { x: (x0 + x1) / 2, y: (y0 + y1) / 2, scale: Math.min(width / (x1 - x0), height / (y1 - y0)) };
  }

  // A fault that would be a speck on the whole picture, as on a line scan, starts in close-up.
  #framing() {
    const whole = this.#fit(this.#main.at);
    const box = this.#source.focus;
    const side = box && Math.max(box[2] - box[0], box[3] - box[1]);
    if (!box || !(this.#on.focus ?? side * whole.scale < 14)) return whole;
    const margin = Math.max(side, 90);
    const near = this.#fit([box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin]);
    return near.scale > whole.scale ? near : whole;
  }

  #zoom(factor, about) {
    const { x, y, scale } = this.#view;
    const least = this.#fit(this.#main.at).scale;
    const next = Math.min(Math.max(scale * factor, least), Math.max(16, least));
    const [ax, ay] = about ?? [x, y];
    this.#view = { x: ax + ((x - ax) * scale) / next, y: ay + ((y - ay) * scale) / next, scale: next };
    this.#pan(0, 0);
  }

  #pan(dx, dy) {
    const { x, y, scale } = this.#view;
    const [px, py] = this.#inside([x + dx / scale, y + dy / scale]);
    this.#view = { x: px, y: py, scale };
    this.#paint();
  }

  #inside(point) {
    return point.map((value, axis) => Math.min(Math.max(value, 0), this.#main.size[axis]));
  }

  #paint() {
    if (!this.#main || !this.#view) return;
    const [first, second] = this.panes;
    const blinked = this.#blinked && this.#companion;
    first.paint(this.#view, blinked || this.#main, !blinked && this.#active("heat") && this.#heat);
    Object.assign(first.title, { hidden: !blinked, textContent: blinked?.title ?? "" });
    const { kind, points } = this.#sketch ?? {};
    const sketch = points?.length ? [{ tone: "busy", ...(kind === "box" ? { box: boxAround(points) } : { outline: points }) }] : [];
    first.mark(this.#view, [...this.#marks, ...sketch], this.#sketch ? { boxes: true, outlines: true } : this.#on);
    if (second.element.hidden) return;
    second.element.classList.toggle("waiting", !this.#companion);
    if (!this.#companion) return;
    second.paint(this.#view, this.#companion);
    second.title.textContent = this.#companion.title;
    second.mark(this.#view, this.#source.focus ? [{ box: this.#source.focus, tone: "plain", faint: true }] : [], this.#on);
  }

  #light() {
    const level = (name) => 2 ** this.element.querySelector(`[name=${name}]`).value;
    this.element.style.setProperty("--light", `brightness(${level("brightness")}) contrast(${level("contrast")})`);
  }

  #listen(pane) {
    const { element } = pane;
    const onScreen = (event) => {
      const { left, top } = element.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    const onPicture = (event) => this.#inside(pane.toPicture(this.#view, onScreen(event)));
    const apart = ([a, b]) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    let pressed;
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (this.#view) this.#zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.0015)), onPicture(event));
    });
    element.addEventListener("dblclick", (event) => this.#view && !this.#sketch && this.#zoom(2.5, onPicture(event)));
    element.addEventListener("pointerdown", (event) => {
      if (!this.#view || event.button) return;
      pressed = this.#marks[event.target.closest("[data-mark]")?.dataset.mark];
      element.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, onScreen(event));
      this.#dragged = 0;
      if (this.#sketch?.kind === "box") this.#sketch.points = [onPicture(event)];
    });
    element.addEventListener("pointermove", (event) => {
      const from = this.#pointers.get(event.pointerId);
      if (!from) return;
      const [before, to] = [[...this.#pointers.values()], onScreen(event)];
      this.#pointers.set(event.pointerId, to);
      this.#dragged += apart([from, to]);
      if (before.length === 2) return this.#zoom(apart([...this.#pointers.values()]) / apart(before) || 1, onPicture(event));
      if (this.#sketch?.kind !== "box") return this.#pan(from[0] - to[0], from[1] - to[1]);
      this.#sketch.points[1] = onPicture(event);
      this.#paint();
    });
    element.addEventListener("pointercancel", (event) => this.#pointers.delete(event.pointerId));
    element.addEventListener("pointerup", (event) => {
      if (!this.#pointers.delete(event.pointerId)) return;
      const { kind, points } = this.#sketch ?? {};
      const clicked = this.#dragged < 5;
      if (kind === "box" && !clicked && points.length === 2) this.#finish(points);
      else if (kind === "outline" && clicked) {
        if (points.length > 2 && apart([pane.toScreen(this.#view, points[0]), onScreen(event)]) < 12) return this.#finish(points);
        points.push(onPicture(event));
        this.#paint();
      } else if (!kind && clicked && pressed) this.element.dispatchEvent(new CustomEvent("markclick", { detail: pressed }));
    });
  }

  #key(event) {
    const key = shortcut(event);
    if (!key || !this.#view || !this.element.offsetParent) return;
    const tool = Object.values(this.tools).find((each) => each.dataset.key === (key === "=" ? "+" : key) && !each.hidden);
    if (this.#sketch && key === "escape") this.#finish(null);
    else if (this.#sketch?.kind === "outline" && key === "enter") this.#finish(this.#sketch.points.length > 2 ? this.#sketch.points : null);
    else if (this.#sketch && key === "enter") {
      const { x, y, scale } = this.#view;
      const half = this.panes[0].height / scale / 8;
      this.#finish([this.#inside([x - half, y - half]), this.#inside([x + half, y + half])]);
    } else if (ARROWS[key] && (event.shiftKey || this.#sketch)) this.#pan(...ARROWS[key].map((step) => step * 60));
    else if (NUDGES[key]) {
      this.element.querySelector(`[name=${NUDGES[key][0]}]`).stepUp(NUDGES[key][1]);
      this.#light();
    } else if (tool) tool.click();
    else return;
    event.preventDefault();
  }
}
