// The lists under the line diagram, which follow its window.
import { CHANGES, TONES, spotUrl } from "./maps-diagram.js";

const MOST_TILES = 24;
const MOST_KILOMETRES = 6;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function badge(tone, text) {
  const made = document.getElementById(`badge-${tone}`).content.firstElementChild.cloneNode(true);
  made.append(text);
  return made;
}

function tile({ url, picture, name, place }, mark) {
  const caption = [element("strong", {}, name), mark, element("span", { className: "muted small" }, place)];
  const image = element("img", { src: picture, alt: "", loading: "lazy" });
  return element("a", { className: "tile", href: url }, image, element("span", { className: "caption" }, ...caption));
}

const fill = (id, children) => document.querySelector(`#${id} :is(.tiles, .entries)`).replaceChildren(...children);

export function showLists(map, words, only) {
  document.getElementById("faults").hidden = Boolean(map.changes);
  document.getElementById("changes").hidden = !map.changes;
  fill("faults", map.faults.map((fault) => tile(fault, badge(TONES[fault.state], fault.status))));

  const changes = map.changes ?? [];
  for (const button of document.querySelectorAll("[data-change]")) {
    button.querySelector("strong").textContent = changes.filter(({ kind }) => kind === button.dataset.change).length;
    button.setAttribute("aria-pressed", only === button.dataset.change);
  }
  const listed = changes.filter(({ kind }) => !only || kind === only).slice(0, MOST_TILES);
  fill("changes", listed.map(({ kind, shown }) => tile(shown, badge(CHANGES[kind].tone, words[kind]))));

  const worst = map.kilometres.toSorted((a, b) => b.defects + b.alarms - a.defects - a.alarms).slice(0, MOST_KILOMETRES);
  fill("kilometres", worst.map((each) => {
    const link = element("a", { href: "#line-map" }, each.name);
    Object.assign(link.dataset, { from: each.start_m, to: each.end_m });
    const counts = [["fault", each.defects], ["alarm", each.alarms]].filter(([, count]) => count);
    return element("li", {}, link, element("span", { className: "row" }, ...counts.map(([tone, count]) => badge(tone, count))));
  }));

  fill("gaps", map.gaps.map(({ band, task, place, track_name, name }) => {
    const link = element("a", { href: spotUrl(band, task, (band.start_m + band.end_m) / 2) }, place);
    const why = element("div", { className: "muted small" }, `${track_name} · ${name} · ${band.reason}`);
    return element("li", {}, element("div", {}, link, why));
  }));
}
