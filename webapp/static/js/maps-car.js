// The car page: the slider over its passes, and pins that light up together with their entries in the list.
const slider = document.querySelector(".slider input");
const passes = [...document.querySelectorAll(".passes > span")];

function describeSlider() {
  slider.setAttribute("aria-valuetext", passes[slider.value].title);
  passes.forEach((pass, index) => pass.classList.toggle("chosen", index === slider.valueAsNumber));
}

function showOwnCar() {
  const own = document.querySelector(".strip [aria-current]");
  const strip = own.closest(".strip");
  strip.scrollLeft = own.offsetLeft - strip.offsetLeft - (strip.clientWidth - own.clientWidth) / 2;
}

if (slider) {
  slider.parentElement.style.setProperty("--passes", passes.length);
  describeSlider();
  showOwnCar();
  slider.addEventListener("input", () => {
    describeSlider();
    const address = `?pass=${passes[slider.value].dataset.pass}`;
    history.replaceState(null, "", address);
    htmx.ajax("GET", address, { source: slider, target: "#pass", select: "#pass", swap: "outerHTML" });
  });
  slider.addEventListener("htmx:after:swap", showOwnCar);
  for (const [index, pass] of passes.entries()) {
    pass.addEventListener("click", () => {
      slider.value = index;
      slider.dispatchEvent(new Event("input"));
    });
  }
}

for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    const number = target.closest?.("[data-pin]")?.dataset.pin;
    for (const pin of document.querySelectorAll("[data-pin]")) pin.classList.toggle("lit", pin.dataset.pin === number);
  });
}
