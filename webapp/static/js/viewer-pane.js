// One pane of the viewer: a picture under a view, sharpened from the original once the view rests, and its marks.
const SVG = "http://www.w3.org/2000/svg";
const KEPT = 24; // decoded pictures
const pictures = new Map();

export function load(url) {
  if (!pictures.has(url)) {
    const loading = fetch(url).then(async (response) => {
      if (!response.ok || !response.headers.get("Content-Type").startsWith("image/")) throw new Error(url);
      // A bitmap stays decoded, so showing it costs nothing. The placeholder is an SVG, which cannot be one.
      if (!response.redirected) return createImageBitmap(await response.blob());
      const image = Object.assign(new Image(), { src: response.url });
      return image.decode().then(() => image);
    });
    loading.catch(() => pictures.delete(url));
    pictures.set(url, loading);
    if (pictures.size > KEPT) pictures.delete(pictures.keys().next().value);
  }
  return pictures.get(url);
}

function shape(parent, name, attributes) {
  const element = parent.appendChild(document.createElementNS(SVG, name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

export function boxAround(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export class Pane {
  #details = new WeakMap(); // by layer: the last sharp part
  #resting;

  constructor(element) {
    this.element = element;
    [this.canvas, this.tint] = element.querySelectorAll("canvas");
    this.svg = element.querySelector("svg");
    this.title = element.querySelector(".title");
  }

  // Once for each arrangement, since reading a size between two changes makes the browser lay the page out again.
  measure() {
    [this.width, this.height] = [this.element.clientWidth, this.element.clientHeight];
  }

  // view: the point (x, y) of the main picture that is in the middle, and screen pixels for each of its pixels.
  toScreen({ x, y, scale }, [px, py]) {
    return [(px - x) * scale + this.width / 2, (py - y) * scale + this.height / 2];
  }

  toPicture({ x, y, scale }, [sx, sy]) {
    return [(sx - this.width / 2) / scale + x, (sy - this.height / 2) / scale + y];
  }

  // layer: { image, picture, size, at }, where `at` is where its corners lie on the main picture, and may be reversed.
  paint(view, layer, heat) {
    this.tint.hidden = !heat;
    if (heat) this.#draw(this.tint, view, { image: heat, size: layer.size, at: layer.at });
    this.#draw(this.canvas, view, layer);
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => this.#sharpen(view, layer), 120);
    this.layer = layer;
    this.view = view;
  }

  #draw(canvas, view, layer) {
    const ratio = devicePixelRatio;
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * ratio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d", { alpha: canvas === this.tint });
    context.resetTransform();
    context.clearRect(0, 0, width, height);
    const [w, h] = layer.size;
    const [left, top] = this.toScreen(view, layer.at.slice(0, 2));
    const [right, bottom] = this.toScreen(view, layer.at.slice(2));
    context.setTransform(((right - left) / w) * ratio, 0, 0, ((bottom - top) / h) * ratio, left * ratio, top * ratio);
    context.drawImage(layer.image, 0, 0, w, h);
    const detail = this.#details.get(layer);
    if (detail) context.drawImage(detail.image, ...detail.place);
  }

  async #sharpen(view, layer) {
    const [w, h] = layer.size;
    const [ax, ay, bx, by] = layer.at;
    const wanted = Math.min(1, (view.scale * devicePixelRatio * Math.abs(bx - ax)) / w);
    if (layer.coarse || layer.image.width / w >= wanted * 0.9) return;
    const corners = [[0, 0], [this.width, this.height]].map((point) => this.toPicture(view, point));
    const range = (values, most) => values.map((v) => Math.round(Math.min(Math.max(v * most, 0), most))).sort((a, b) => a - b);
    const [x0, x1] = range(corners.map(([x]) => (x - ax) / (bx - ax)), w);
    const [y0, y1] = range(corners.map(([, y]) => (y - ay) / (by - ay)), h);
    if (x1 <= x0 || y1 <= y0) return;
    const url = new URL(layer.picture, location.href);
    url.searchParams.set("window", [x0, y0, x1, y1]);
    url.searchParams.set("side", Math.min(4096, Math.max(16, Math.ceil(Math.max(x1 - x0, y1 - y0) * wanted))));
    const image = await load(url.href).catch(() => null);
    if (!(image instanceof ImageBitmap)) return;
    this.#details.set(layer, { image, place: [x0, y0, x1 - x0, y1 - y0] });
    if (this.layer === layer) this.#draw(this.canvas, this.view, layer);
  }

  mark(view, marks, { boxes, outlines }) {
    this.svg.replaceChildren();
    for (const [index, mark] of marks.entries()) {
      const group = shape(this.svg, "g", { class: `${mark.tone ?? "alarm"} ${mark.faint ? "faint" : ""}`, "data-mark": index });
      const outlined = mark.outline?.length > 0 && (outlines || !mark.box);
      if (outlined) shape(group, "polygon", { points: mark.outline.map((point) => this.toScreen(view, point)).join(" ") });
      if (mark.box ? !boxes : !outlined) continue;
      const box = mark.box ?? boxAround(mark.outline);
      // A little outside the region, so that the line hides none of it.
      const [x0, y0] = this.toScreen(view, box.slice(0, 2)).map((edge) => edge - 3);
      const [x1, y1] = this.toScreen(view, box.slice(2)).map((edge) => edge + 3);
      const frame = { x: x0, y: y0, width: Math.max(x1 - x0, 1), height: Math.max(y1 - y0, 1), rx: 3 };
      if (mark.box) for (const look of [{ class: "halo" }, {}]) shape(group, "rect", { ...frame, ...look });
      const anchor = x0 > this.width - 140 ? { x: x1, "text-anchor": "end" } : { x: x1 > 0 ? Math.max(x0, 6) : x0 };
      if (mark.text) shape(group, "text", { ...anchor, y: y0 > 20 ? y0 - 6 : y0 + 16 }).textContent = mark.text;
    }
  }
}
