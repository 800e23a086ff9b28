// The upload page: gathers files, previews their mapping, sends them, and shows the batch while they go.
import { chosen, dropped, fingerprint, isSheet, isZip, stamp } from "./intake-files.js";
import { Sender, size } from "./intake-sending.js";

const $ = (selector) => document.querySelector(selector);
const form = $("#upload");
const files = new Map();
const say = (key, values = {}) => $("#words").dataset[key].replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString());
const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
const terms = () => [...new FormData(form)].filter(([, value]) => value !== "");

function senderFor(bar, total, onProgress = () => {}) {
  Object.assign(bar, { max: total || 1, value: 0 });
  return new Sender(form.dataset, {
    sent(bytes) {
      bar.value += bytes;
      onProgress(bar.value);
    },
    retrying(error) {
      const notice = form.hidden ? $("#retrying") : $("#refusal");
      notice.hidden = !error;
      if (error) notice.lastElementChild.textContent = say("retrying", { why: error.message });
    },
    unreadable(name) {
      throw new Error(say("unreadable", { name }));
    },
  });
}

function refuse(error) {
  $("#refusal").hidden = false;
  $("#refusal span").textContent = error.message;
  for (const name of Object.keys(error.answer ?? {})) {
    form.elements[name]?.setAttribute?.("aria-invalid", "true");
    form.elements[name]?.closest?.("details")?.setAttribute("open", "");
  }
}

function showKind() {
  for (const part of form.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.includes(form.elements.kind.value);
    for (const input of part.querySelectorAll("input, select")) input.disabled = part.hidden;
  }
}

function trouble(title, detail = "") {
  const notice = $("#trouble").content.cloneNode(true);
  notice.querySelector("strong").textContent = title;
  notice.querySelector(".small").textContent = detail;
  return notice;
}

function examples(names, count) {
  const shown = names.slice(0, 5);
  return count > shown.length ? say("more", { names: shown.join(", "), count: count - shown.length }) : shown.join(", ");
}

function showMapping(mapping) {
  $("#summary").textContent = mapping.files ? say("summary", mapping) : say("nothing");
  const shares = mapping.cameras.map((camera) => `${camera.name}: ${camera.files.toLocaleString()}`);
  if (mapping.cars.length) shares.push(say("cars", { cars: examples(mapping.cars, mapping.cars.length) }));
  if (mapping.skipped.length) shares.push(say("skipped", { names: examples(mapping.skipped, mapping.skipped.length) }));
  $("#shares").replaceChildren(...shares.map((text) => element("span", text)));
  $("#troubles").replaceChildren(
    ...mapping.troubles.slice(0, 8).map((each) => trouble(each.problem, examples(each.examples, each.count))),
    ...mapping.cameras.filter((camera) => camera.waits_for_model).map((camera) => trouble(say("noModel", { camera: camera.name }))),
  );
  $("#preview tbody").replaceChildren(
    ...mapping.sample.map((file) => {
      const row = document.createElement("tr");
      row.append(...[file.name, file.camera, file.car, file.place, file.time].map((text) => element("td", text || "–")));
      return row;
    }),
  );
}

let previewing = Promise.resolve();
let latest = 0;

// One at a time, and only the newest of those that waited.
function preview() {
  const turn = ++latest;
  previewing = previewing.then(async () => {
    if (turn !== latest || form.hidden) return;
    $("#refusal").hidden = true;
    $("#preview").hidden = !files.size;
    for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
    if (!files.size) return;
    const zips = [...files].filter(isZip);
    $("#summary").textContent = zips.length ? say("staging") : say("reading", { files: files.size });
    $("#staging").hidden = !zips.length;
    try {
      const path = form.dataset.batch ? `${form.dataset.batch}/files/preview/` : "preview/";
      const mapping = await senderFor($("#staging"), size(zips)).announce(path, terms(), [...files]);
      showMapping(mapping);
      $("#start").disabled = !mapping.files && !form.dataset.batch;
    } catch (error) {
      showMapping({ files: 0, cameras: [], cars: [], skipped: [], troubles: [], sample: [] });
      $("#summary").textContent = say("summary", { files: files.size, placed: 0 });
      refuse(error);
    }
    $("#staging").hidden = true;
  });
}

function add(pairs) {
  for (const [path, file] of pairs) {
    // Two drops may each bring a 1.jpg.
    let name = path;
    for (let copy = 2; files.has(name) && !replaces(name, file); copy++) name = `(${copy})/${path}`;
    files.set(name, file);
  }
  preview();
}

const replaces = (name, file) => isSheet([name]) || `${stamp([name, files.get(name)])}` === `${stamp([name, file])}`;

async function start() {
  const all = [...files].sort(([a], [b]) => (a < b ? -1 : 1));
  const total = size(all);
  const megabytes = (bytes) => Math.ceil(bytes / 2 ** 20);
  const sender = senderFor($("#sending progress"), total, (sent) => {
    $("#sent").textContent = say("sent", { sent: megabytes(sent), total: megabytes(total) });
  });
  const said = terms();
  const batch = form.dataset.batch || (await sender.post("", [...said, ["key", fingerprint([said, all.map(stamp)])]])).id;
  const page = `${form.dataset.pages}${batch}/`;
  [form.hidden, $("#sending").hidden] = [true, false];
  $("#live").replaceChildren(document.createElement("div"));
  htmx.ajax("GET", `${page}progress/`, { target: $("#live div"), swap: "outerHTML" });
  await sender.send(batch, all, !form.dataset.batch);
  return page;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!files.size) return;
  const warn = (leaving) => leaving.preventDefault();
  $("#start").disabled = true;
  addEventListener("beforeunload", warn);
  await previewing;
  const page = await start().catch(refuse);
  removeEventListener("beforeunload", warn);
  if (page) return location.assign(page);
  [form.hidden, $("#sending").hidden, $("#start").disabled] = [false, true, false];
  $("#live").replaceChildren();
});

form.addEventListener("change", ({ target }) => {
  if (target.type !== "file") {
    if (target.name === "kind") showKind();
    return preview();
  }
  add(chosen(target));
  target.value = "";
});
// Enter in a field shows its effect; only the button starts the upload.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  preview();
});
for (const button of form.querySelectorAll("[data-choose]")) button.onclick = () => $(`#${button.dataset.choose}`).click();
$("#forget").onclick = () => {
  files.clear();
  preview();
};

// Anywhere on the page: a near miss would otherwise open the file and lose the form.
addEventListener("dragover", (event) => {
  event.preventDefault();
  $("#drop").classList.add("over");
});
addEventListener("dragleave", () => $("#drop").classList.remove("over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  $("#drop").classList.remove("over");
  if (!form.hidden) dropped(event.dataTransfer).then(add, refuse);
});
$("#live").addEventListener("click", ({ target }) => target.closest("a")?.setAttribute("target", "_blank"));
if (form.elements.kind) showKind();
