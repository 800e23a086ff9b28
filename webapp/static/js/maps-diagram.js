// Draws a window on a line. `map` is the server's last answer, which lags the window while it moves.
export const GUTTER = 96;
export const MARGIN = 12;
export const TONES = { faulty: "fault", alarm: "alarm", not_inspected: "unknown", partly: "unknown", clear: "clear" };
export const CHANGES = {
  new: { tone: "fault", sign: "+" },
  still: { tone: "alarm", sign: "=" },
  gone: { tone: "plain", sign: "−" },
  unchecked: { tone: "unknown", sign: "?" },
};
const LANE = 34;
const TALLEST_PICTURE = 280;
const SHAPES = { fault: "M-5-12H5l7 7V5l-7 7H-5l-7-7V-5z", alarm: "M0-16l15 26h-30z" };
const SQUARE = "M-9-10H9V10H-9z";
const day = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium" });

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) if (value !== undefined) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

export const spotUrl = (band, task, at) => `${band.url}&task=${task}&at=${at.toFixed(2)}`;

export class Diagram {
  constructor(svg, line, words) {
    Object.assign(this, { svg, line, words });
  }

  draw(map, view) {
    const focused = document.activeElement;
    if (focused !== this.svg && this.svg.contains(focused)) this.svg.focus({ preventScroll: true });
    this.svg.replaceChildren();
    this.view = view;
    this.width = Math.max(1, this.svg.clientWidth - GUTTER - MARGIN);
    this.names = add(this.svg, "g", { class: "names" });
    this.plot = add(this.svg, "svg", { x: GUTTER, width: this.width });
    this.pins = add(this.svg, "g", { transform: `translate(${GUTTER})` });
    const grid = add(this.plot, "g", { class: "grid" });
    this.y = 0;
    this.overview();
    const top = this.posts(map);
    if (map.sections.length) this.sections(map.sections);
    this.counts(map.kilometres);
    for (const [index, lane] of map.lanes.entries()) {
      if (lane.track !== map.lanes[index - 1]?.track) this.track(lane.track_name);
      this.lane(lane, map.changes);
    }
    for (const post of map.posts) add(grid, "path", { d: `M${this.x(post.at_m)} ${top}V${this.y}` });
    for (const post of map.breaks) {
      add(add(this.plot, "path", { class: "break", d: `M${this.x(post.at_m)} ${top}V${this.y}` }), "title", {}, post.text);
    }
    this.svg.setAttribute("height", this.y + 4);
  }

  x(metres) {
    // Browsers stop drawing shapes that are millions of pixels long.
    return Math.max(-1e5, Math.min(1e5, ((metres - this.view.start) / (this.view.end - this.view.start)) * this.width));
  }

  // On screen, and at least `least` pixels wide, so that a short fault or gap shows at any zoom.
  span({ start_m, end_m }, least = 0) {
    const [from, to] = [Math.max(-20, this.x(start_m)), Math.min(this.width + 20, this.x(end_m))];
    const width = Math.max(to - from, least);
    return { x: (from + to - width) / 2, width };
  }

  shows({ start_m, end_m }) {
    return start_m <= this.view.end && end_m >= this.view.start;
  }

  name(text, y, kind) {
    add(this.names, "text", { y, class: kind }, text);
  }

  overview() {
    const share = (metres) => ((metres - this.line.start) / (this.line.end - this.line.start)) * this.width;
    const width = Math.max(4, share(this.view.end) - share(this.view.start));
    const bar = add(this.plot, "g", { class: "overview" });
    add(bar, "rect", { width: this.width, height: 8, rx: 4 });
    add(bar, "rect", { class: "here", x: Math.min(share(this.view.start), this.width - width), width, height: 8, rx: 4 });
    this.y += 14;
  }

  posts(map) {
    let free = -Infinity;
    for (const post of map.posts) {
      const [x, half] = [this.x(post.at_m), post.text.length * 4];
      if (x < -1 || x > this.width + 1) continue;
      const middle = Math.min(x, this.width + MARGIN - half);
      if (middle - half < free) continue;
      add(this.pins, "text", { class: "post", x: middle, y: this.y + 14 }, post.text);
      free = middle + half + 10;
    }
    this.y += 28;
    return this.y - 8;
  }

  sections(sections) {
    this.name(this.words.sections, this.y + 15);
    // Stations last, so that they lie on top of the open line around them.
    const shown = sections.filter((each) => this.shows(each));
    let labelled = [];
    for (const section of shown.toSorted((a, b) => (a.kind !== "open") - (b.kind !== "open"))) {
      const { x, width } = this.span(section, 8);
      const group = add(this.plot, "g", { class: `section ${section.kind}`, "data-from": section.start_m, "data-to": section.end_m });
      add(group, "title", {}, section.name);
      add(group, "rect", { x, width, y: this.y, height: 8, rx: 4 });
      labelled = [[group, section.name, x + width / 2], ...labelled];
    }
    const taken = [];
    for (const [group, name, middle] of labelled) {
      const half = name.length * 3.6 + 4;
      const x = Math.max(half, Math.min(this.width - half, middle));
      if (taken.some(([other, reach]) => Math.abs(other - x) < reach + half)) continue;
      taken.push([x, half]);
      add(group, "text", { x, y: this.y + 23 }, name);
    }
    this.y += 34;
  }

  counts(kilometres) {
    if (this.view.end - this.view.start < 1000) return;
    const [tall, floor] = [34, this.y + 48];
    const most = Math.max(1, ...kilometres.map((each) => each.defects + each.alarms));
    this.name(this.words.counts, floor - 6);
    add(this.plot, "path", { class: "floor", d: `M0 ${floor}H${this.width}` });
    for (const each of kilometres.filter((each) => this.shows(each))) {
      const { x, width } = this.span(each, 3);
      const bar = { x: x + width * 0.08, width: width * 0.84 };
      const [defects, alarms] = [each.defects, each.alarms].map((count) => (count / most) * tall);
      const group = add(this.plot, "g", { class: "count", "data-from": each.start_m, "data-to": each.end_m });
      add(group, "title", {}, `${each.name}: ${each.defects + each.alarms}`);
      add(group, "rect", { ...bar, class: "fault", y: floor - defects, height: defects });
      add(group, "rect", { ...bar, class: "alarm", y: floor - defects - alarms, height: alarms });
      if (width > 16) add(group, "text", { x: x + width / 2, y: floor - defects - alarms - 3 }, each.defects + each.alarms);
    }
    this.y = floor + 4;
  }

  track(name) {
    this.y += 14;
    this.name(name.length > 12 ? `${name.slice(0, 11)}…` : name, this.y + 11, "track");
    const metre = this.width / (this.view.end - this.view.start);
    add(this.plot, "path", { class: "sleepers", d: `M0 ${this.y + 7}H${this.width}`, "stroke-dashoffset": (this.view.start * metre) % 9 });
    add(this.plot, "path", { class: "rails", d: `M0 ${this.y + 3.5}H${this.width}M0 ${this.y + 10.5}H${this.width}` });
    this.y += 20;
  }

  lane(lane, changes) {
    const middle = this.y + LANE / 2;
    this.name(lane.name, middle + 4);
    const group = add(this.plot, "g", { class: "lane", "data-track": lane.track, "data-task": lane.task });
    // Clear is drawn first, so that whatever is widened to be seen covers it.
    const order = Object.keys(TONES);
    const bands = lane.bands.filter((each) => this.shows(each));
    for (const band of bands.toSorted((a, b) => order.indexOf(b.state) - order.indexOf(a.state))) {
      const box = { ...this.span(band, band.state === "clear" ? 0 : 4), y: middle - 9, height: 18 };
      const link = { "data-spot": band.url || undefined, "data-task": lane.task, "data-low": band.start_m, "data-high": band.end_m };
      const drawn = add(group, "g", { class: `band ${TONES[band.state]} ${band.state} ${band.fate}`, ...link });
      add(drawn, "title", {}, [band.reason, band.run_name, band.taken_at && day.format(new Date(band.taken_at))].filter(Boolean).join(" · "));
      add(drawn, "rect", box);
      if (TONES[band.state] === "unknown") add(drawn, "rect", { ...box, class: "hatching" });
    }
    this.y += LANE;
    const top = this.y;
    for (const pictures of Map.groupBy(lane.pictures, (each) => each.camera).values()) this.pictures(group, pictures);
    const marks = changes ? this.changeMarks(lane, changes) : lane.marks.map((mark) => this.faultMark(mark));
    for (const mark of marks.filter((each) => this.shows(each))) {
      const { x, width } = this.span(mark, 2);
      if (this.y > top) add(group, "rect", { class: `extent ${mark.tone}`, x, width, y: top, height: this.y - top - 4 });
      const zoom = { "data-from": mark.start_m, "data-to": mark.end_m, tabindex: 0, role: "button" };
      const pin = add(this.pins, mark.url ? "a" : "g", {
        class: `pin ${mark.tone}`,
        transform: `translate(${Math.max(0, Math.min(this.width, x + width / 2))} ${middle})`,
        ...(mark.url ? { href: mark.url } : zoom),
      });
      add(pin, "title", {}, mark.title);
      add(pin, "path", { d: mark.shape });
      add(pin, "text", { y: 4.5 }, mark.sign);
    }
  }

  faultMark(mark) {
    const [count, tone] = [mark.defects + mark.alarms, TONES[mark.state]];
    return { ...mark, tone, shape: SHAPES[tone], sign: count === 1 ? "!" : count > 99 ? "99+" : count };
  }

  changeMarks(lane, changes) {
    const order = Object.keys(CHANGES);
    return changes
      .filter(({ shown }) => shown.task === lane.task)
      .toSorted((a, b) => order.indexOf(b.kind) - order.indexOf(a.kind))
      .map(({ kind, shown }) => ({ ...shown, ...CHANGES[kind], shape: SQUARE, title: `${this.words[kind]} · ${shown.name} · ${shown.place}` }));
  }

  // Each picture is turned so that the line runs left to right, whichever way the run went.
  pictures(parent, pictures) {
    const [{ along, width: across, height: down, start_m, end_m }] = pictures;
    const shape = across && down ? (along === "x" ? down / across : across / down) : 1;
    const height = Math.max(36, Math.min(TALLEST_PICTURE, Math.abs(this.x(end_m) - this.x(start_m)) * shape));
    for (const each of pictures) {
      const [x, length] = [this.x(each.start_m), this.x(each.end_m) - this.x(each.start_m)];
      const flipped = length > 0 === (along === "y");
      const [y, tall] = flipped ? [this.y + height, -height] : [this.y, height];
      const transform = `matrix(${along === "y" ? [0, tall, length, 0, x, y] : [length, 0, 0, tall, x, y]})`;
      const link = add(parent, "a", { class: "picture", href: each.url, tabindex: -1 });
      add(link, "title", {}, each.camera);
      const turned = add(link, "g", { transform });
      add(turned, "image", { href: each.picture, width: 1, height: 1, preserveAspectRatio: "none" });
      for (const outline of each.ignored ?? []) {
        add(turned, "polygon", { points: outline.map(([u, v]) => [u / each.width, v / each.height]).join(" ") });
      }
      if (each.status !== "inspected") add(turned, "polygon", { points: "0,0 1,0 1,1 0,1" });
    }
    this.y += height + 4;
  }
}
