// The desk. A verdict shows the next alarm at once and is saved behind it; one that fails is reported and dealt again.
import { api } from "./api.js";
import { shortcut } from "./keys.js";
import { Hand } from "./triage-hand.js";
import { Viewer } from "./viewer.js";

const RENEW_MS = 5000;
const desk = document.querySelector("#desk");
const find = (selector) => desk.querySelector(selector);
const urls = desk.dataset;
const viewer = new Viewer(find(".viewer"));
const hand = new Hand(urls);
const [panel, verdicts, note, problem] = [".alarm-card", ".verdicts", "[name=note]", "[data-problem]"].map(find);
const classes = document.querySelector("#classes");
const post = (url, json) => api(url, { method: "POST", json });
const made = []; // this screen's verdicts, for undo
let current = null;
let saving = Promise.resolve(); // verdicts and undoings reach the server in the order of the keys
let dealing = null;
let dealAgain = false;

// What can wait lets the picture reach the screen first. A hidden tab paints nothing, hence the time limit.
function painted() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 150);
  });
}

function report(text) {
  const line = problem.querySelector("p");
  line.textContent = problem.hidden ? text : `${line.textContent}\n${text}`;
  problem.hidden = false;
}

async function show(card) {
  current = card;
  delete desk.dataset.shown;
  if (verdicts) verdicts.disabled = true;
  if (classes.open) classes.close("");
  if (!card) {
    find(".viewer").classList.add("loading");
    return panel.replaceChildren();
  }
  finish(false);
  panel.replaceChildren((card.panel ?? document.createRange().createContextualFragment(card.html)).cloneNode(true));
  panel.scrollTop = 0;
  // Nobody can judge a picture that is not on screen yet.
  if (!(await viewer.show(card.source)) || current !== card) return;
  desk.dataset.shown = card.id;
  if (verdicts) verdicts.disabled = !card.judgeable;
  if (verdicts) find("[data-same]").hidden = !card.doubtful;
  await painted();
  if (current !== card) return;
  document.title = `${card.title} · Wheeltapper`;
  history.replaceState(null, "", card.url + location.search);
}

function finish(finished) {
  for (const part of desk.querySelectorAll("[data-working]")) part.hidden = finished;
  find("[data-finished]").hidden = !finished;
  if (finished) history.replaceState(null, "", urls.start + location.search);
}

function advance() {
  if (note) note.value = "";
  show(hand.ahead.shift() ?? null);
}

function deal() {
  dealAgain = Boolean(dealing);
  dealing ??= dealOnce().finally(() => {
    dealing = null;
    if (dealAgain) deal();
  });
}

async function dealOnce() {
  try {
    const { waiting, stale } = await hand.deal(() => current, () => current || advance());
    document.querySelector(".offline").hidden = true;
    find("[data-counter]").hidden = false;
    find("[data-waiting]").textContent = waiting;
    find("[data-others]").hidden = !waiting;
    if (!current && !dealAgain && !hand.sending.size) finish(true);
    const shown = current;
    const fresh = stale && shown?.judgeable && (await hand.card(shown.id));
    if (fresh && current === shown && (fresh.revision !== shown.revision || fresh.held !== shown.held)) show(fresh);
  } catch (error) {
    if ([401, 403].includes(error.status) && !hand.sending.size) location.reload();
    else if (error.status === 400 && problem.hidden) report(error.message);
    else document.querySelector(".offline").hidden = false;
  }
}

function judge(judgement, words) {
  if (!current || verdicts.disabled) return;
  const card = current;
  const json = { ...judgement, revision: card.revision, note: note.value };
  const entry = { card };
  made.push(entry);
  hand.send(card.id);
  find("[data-do=undo]").disabled = false;
  find("[data-last]").textContent = `${card.title}: ${words}`;
  advance();
  saving = saving.then(painted).then(async () => {
    try {
      entry.verdict = await post(`${urls.alarms}${card.id}/verdict/`, json);
    } catch (error) {
      find("[data-last]").textContent = "";
      report(`${urls.notSaved} (${card.title}): ${error.message}`);
    }
    hand.sending.delete(card.id);
    deal();
  });
}

function undo(entry) {
  verdicts.disabled = true;
  saving = saving.then(async () => {
    try {
      if (entry.verdict) await post(`${urls.verdicts}${entry.verdict.id}/undo/`);
      const card = await hand.card(entry.card.id);
      hand.ahead = [current, ...hand.ahead].filter((each) => each?.judgeable && each.id !== card.id);
      find("[data-last]").textContent = `${card.title}: ${urls.undone}`;
      await show(card);
    } catch (error) {
      report(error.message);
      await show(current);
    }
    deal();
  });
}

const actions = {
  undo() {
    undo(made.pop());
    find("[data-do=undo]").disabled = !made.length;
  },
  skip() {
    if (current) hand.skipped.add(current.id);
    advance();
    deal();
  },
  classes() {
    const buttons = current.classes.map(([value, name], index) => {
      const button = Object.assign(document.createElement("button"), { value, textContent: name });
      if (index < 9) button.append(Object.assign(document.createElement("kbd"), { textContent: index + 1 }));
      button.addEventListener("click", () => judge({ decision: "confirmed", label: value }, name));
      return button;
    });
    classes.querySelector(".choices").replaceChildren(...buttons);
    classes.showModal();
  },
  help: () => document.querySelector("#help").showModal(),
  close: () => (problem.hidden = true),
};

desk.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("button");
  // The second click of a double click would land on the next alarm.
  if (!button || (detail > 1 && button.dataset.decision)) return;
  const { decision, reason, same } = button.dataset;
  if (decision) judge({ decision, reason, same_defect: same !== undefined }, button.querySelector("span").textContent);
  else if (button.dataset.undo) undo({ card: current, verdict: { id: button.dataset.undo } });
  else actions[button.dataset.do]?.();
});

desk.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-assign]")) return;
  post(`${urls.alarms}${current.id}/assign/`, { assignee: target.value || null }).catch((error) => report(error.message));
  target.blur();
});

classes.addEventListener("keydown", (event) => {
  const button = classes.querySelector(".choices").children[event.key - 1];
  if (!button) return;
  event.preventDefault();
  button.click();
});
note?.addEventListener("keydown", ({ key, isComposing }) => ["Enter", "Escape"].includes(key) && !isComposing && note.blur());

document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  // A key that is held down would judge alarms unseen.
  if (!key || event.repeat || (key.startsWith("arrow") && event.target.matches("[type=range]"))) return;
  const button = [...desk.querySelectorAll("[data-key]:not([data-tool], [hidden])")].find((each) => each.dataset.key === key);
  if (button) button.click();
  else if (key === "t") note?.focus();
  else if (key === "m" && current && verdicts) location.assign(`${current.capture}#mark`);
  else return;
  event.preventDefault();
});

const first = JSON.parse(document.querySelector("#first-card").textContent);
if (first) show(first);
if ("inspects" in urls) {
  deal();
  setInterval(deal, RENEW_MS);
  addEventListener("beforeunload", (event) => hand.sending.size && event.preventDefault());
  addEventListener("pagehide", () => hand.letGo());
}
