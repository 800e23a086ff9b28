// The threshold page: the handle and the number follow each other, and the outlook follows both.
const form = document.querySelector("#rule");
if (form) start();

function start() {
  const dial = document.querySelector("#dial");
  const outlook = document.querySelector("#outlook");
  const number = form.elements.value;
  const [low, high] = [Number(dial.min), Number(dial.max)];
  const query = () => new URLSearchParams([...form.querySelectorAll("[type=number]")].map((box) => [box.name, box.value])).toString();
  let shown = query();

  function shade() {
    const share = Math.min(Math.max((number.value - low) / (high - low), 0), 1);
    document.querySelector("#alarming").setAttribute("x", `${100 * share}%`);
    document.querySelector("#alarming").setAttribute("width", `${100 - 100 * share}%`);
  }

  // One request at a time, and then the newest: a drag neither floods the server nor ends on a stale answer.
  async function follow() {
    shade();
    if (outlook.ariaBusy) return;
    outlook.ariaBusy = "true";
    while (shown !== query()) {
      shown = query();
      const response = await fetch(`${outlook.dataset.url}?${shown}`).catch(() => null);
      if (response?.ok && !response.redirected) outlook.innerHTML = await response.text();
      else outlook.textContent = outlook.dataset.failed;
    }
    outlook.ariaBusy = null;
  }

  function set(value) {
    dial.value = number.value = value;
    follow();
  }

  dial.addEventListener("input", () => {
    const places = Math.max(0, Math.ceil(-Math.log10((high - low) / 200)));
    number.value = Math.min(Math.max(Number(dial.valueAsNumber.toFixed(places)), low), high);
    follow();
  });
  form.addEventListener("input", ({ target }) => {
    if (target === number && number.value) dial.value = number.value;
    if (target.type === "number") follow();
  });
  document.addEventListener("click", ({ target }) => target.closest("[data-try]") && set(target.closest("[data-try]").dataset.try));
  shade();
}
