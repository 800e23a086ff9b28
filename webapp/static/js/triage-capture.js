// The page of one capture or one defect: its viewer, its keys, and marking a missed fault.
import { api } from "./api.js";
import { shortcut } from "./keys.js";
import { Viewer } from "./viewer.js";

const element = document.querySelector(".viewer");
const viewer = element && new Viewer(element);
const dialog = document.querySelector("#miss");
const form = dialog?.querySelector("form");
let drawn;

async function mark() {
  drawn = await viewer.draw("box");
  if (!drawn) return;
  viewer.setMarks([...source.marks, { ...drawn, tone: "fault" }]);
  form.querySelector(".notice").hidden = true;
  dialog.showModal();
}

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  event.submitter.disabled = true;
  try {
    await api(form.dataset.url, { method: "POST", json: { ...Object.fromEntries(new FormData(form)), ...drawn, time: form.dataset.time } });
    location.replace(location.pathname + location.search);
  } catch (error) {
    Object.assign(form.querySelector(".notice"), { hidden: false, textContent: error.message });
    event.submitter.disabled = false;
  }
});
form?.addEventListener("reset", () => dialog.close());
dialog?.addEventListener("close", () => viewer.setMarks(source.marks));
document.querySelector("button[data-mark]")?.addEventListener("click", mark);
element?.addEventListener("markclick", ({ detail }) => detail.url && location.assign(detail.url));

document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (!key || viewer?.drawing || (key.startsWith("arrow") && event.target.matches("[type=range]"))) return;
  [...document.querySelectorAll("[data-key]:not([data-tool])")].find((control) => control.dataset.key === key)?.click();
});

const source = viewer && JSON.parse(document.querySelector("#source").textContent);
if ((await viewer?.show(source)) && form && location.hash === "#mark") {
  history.replaceState(null, "", location.pathname + location.search);
  mark();
}
