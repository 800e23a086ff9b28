// Gives Swagger UI the theme of the other pages.
const chosen = document.cookie.match(/(?:^|; )theme=(\w+)/)?.[1];
const dark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
document.documentElement.classList.toggle("dark-mode", dark);
