// What surrounds the sections: the theme, printing, and moving between sections.

/** The style sheet's colours in one theme, in a form that a canvas takes. */
function paletteOf(theme) {
  const { style } = byId("theme");
  const palette = { dark: theme === "dark" };
  style.colorScheme = theme;
  for (const name of ["page", "card", "ink", "muted", "line", "edge", "accent", "warm"]) {
    style.color = `var(--${name})`;
    palette[name] = getComputedStyle(byId("theme")).color;
  }
  style.color = style.colorScheme = "";
  return palette;
}

const PALETTES = { light: paletteOf("light"), dark: paletteOf("dark") };
const theme = () => (state.dark && !state.printing ? "dark" : "light");
const colours = () => PALETTES[theme()];

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => state.printing || change({ dark: system.matches });
  byId("theme").onclick = () => change({ dark: !state.dark });
  addEventListener("beforeprint", () => change({ printing: true }));
  addEventListener("afterprint", () => change({ printing: false }));
  change({ dark: system.matches });
  follow(() => {
    document.documentElement.dataset.theme = theme();
    byId("theme").ariaPressed = state.dark;
  });
}

/** Go to a section, with other changes to the state, as one step. */
function goTo(section, changes = {}) {
  change({ ...changes, section });
  byId(section).scrollIntoView();
  byId(section).focus({ preventScroll: true });
}

function sectionInView() {
  const top = (id) => byId(id).getBoundingClientRect().top;
  // The last sections may be too short ever to reach the top of the window.
  const atEnd = scrollY + innerHeight >= document.body.offsetHeight - 2;
  if (atEnd && top(state.section) >= 0) return state.section;
  return SECTIONS.findLast((id) => top(id) < innerHeight / 3) ?? SECTIONS[0];
}

function setUpNavigation() {
  for (const link of document.querySelectorAll("nav a")) {
    const section = link.hash.slice(1);
    link.onclick = (event) => {
      event.preventDefault();
      goTo(section);
    };
    follow(() => (link.ariaCurrent = state.section === section));
  }
  // A link should open at the section that its sender was reading or using.
  const mark = (section) => change({ section }, SAME_STEP);
  addEventListener("scroll", () => state.printing || mark(sectionInView()), { passive: true });
  for (const id of SECTIONS) byId(id).addEventListener("focusin", () => mark(id));

  history.scrollRestoration = "manual";
  addEventListener("popstate", () => {
    byId("chooser").close();
    if (showAddress().includes("section")) byId(state.section).scrollIntoView();
  });
  if (state.section !== SECTIONS[0]) byId(state.section).scrollIntoView();
}
