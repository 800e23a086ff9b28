// What every page does: the theme switch, "/" for search, self-submitting filters and the lost-connection notice.
const root = document.documentElement;

document.querySelector("[data-switch-theme]")?.addEventListener("click", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  document.cookie = `theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, textarea, select")) return;
  event.preventDefault();
  document.querySelector("search input")?.focus();
});

document.addEventListener("change", (event) => event.target.closest("form[data-submit-on-change]")?.requestSubmit());

// A live page that has silently stopped updating would look like a quiet depot.
for (const type of ["htmx:after:request", "htmx:error"]) {
  document.addEventListener(type, ({ detail: { ctx } }) => {
    document.querySelector(".offline").hidden = ctx?.response?.status < 500;
  });
}
