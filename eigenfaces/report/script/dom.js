// Small helpers for the document. Text only ever goes in as text, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const range = (count) => Array.from({ length: count }, (_, i) => i);
const signed = (text) => text.replace("-", "−");
const significant = (value, digits) => signed(String(Number(value.toPrecision(digits))));

function percent(share) {
  return share < 0.0095 ? `${significant(100 * share, 2)}%` : `${(100 * share).toFixed(1)}%`;
}

/** The style sheet's colours, resolved for canvases. */
const colours = {};

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  const button = byId("theme");
  button.ariaPressed = dark;
  for (const name of ["page", "card", "ink", "muted", "line", "edge", "accent", "warm"]) {
    button.style.color = `var(--${name})`;
    colours[name] = getComputedStyle(button).color;
  }
  button.style.color = "";
  colours.dark = dark;
  dispatchEvent(new Event("themechange"));
}

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => setTheme(system.matches);
  byId("theme").onclick = () => setTheme(!colours.dark);
  setTheme(system.matches);
}

/** Underline the section that is being read. */
function setUpNavigation() {
  const links = [...document.querySelectorAll("nav a")];
  const mark = () => {
    const atEnd = scrollY > 0 && scrollY + innerHeight >= document.body.offsetHeight - 2;
    const reached = (link) =>
      byId(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 2;
    const current = atEnd ? links.at(-1) : links.findLast(reached);
    for (const link of links) link.ariaCurrent = link === current;
  };
  addEventListener("scroll", mark, { passive: true });
  mark();
}
