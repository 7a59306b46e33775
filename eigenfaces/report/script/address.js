// The part of the state that the address holds, as in report.html#space?x=3&highlight=person2.

const SECTIONS = [...document.querySelectorAll("section")].map((section) => section.id);
const MIX_SLIDERS = Math.min(12, model.k);
const MOST_SIGMAS = 1000;
const MOST_MAGNIFICATION = 500;
const WHOLE_VIEW = [1, 0.5, 0.5];

// Anyone can edit an address. These make readers that give undefined for text that makes no sense.
const oneOf = (choices) => (text) => (choices.includes(text) ? text : undefined);
const yesOrNo = (text) => (text === "true" ? true : text === "false" ? false : undefined);
const numberIn = (low, high) => (text) =>
  /^-?\d+(\.\d+)?$/.test(text) ? clamp(Number(text), low, high) : undefined;
const wholeIn = (low, high) => (text) =>
  /^\d+$/.test(text) ? numberIn(low, high)(text) : undefined;
const listOf = (readers) => (text) => {
  const parts = text.split(",");
  const list = readers.map((read, i) => read(parts[i] ?? ""));
  return list.includes(undefined) ? undefined : list;
};

const faceIds = [...facesById.keys(), "own"];
const personIds = model.people.map((_, person) => `person${person + 1}`);
const readComponent = wholeIn(1, model.k);
const readSigmas = (text) => numberIn(-MOST_SIGMAS, MOST_SIGMAS)(text) ?? null;
const firstProbe = model.probes.find((probe) => probe.hasFace) ?? model.probes[0];

const FIELDS = {
  section: { initial: "overview", read: oneOf(SECTIONS) },
  // Overview: the first eigenface shown.
  eigenface: { initial: 1, read: readComponent },
  // Reconstruct.
  face: { initial: "1", read: oneOf(faceIds) },
  k: { initial: Math.min(25, Math.ceil(model.k / 2)), read: wholeIn(0, model.k) },
  // Face space. `hold` is the two components whose ranges the axes keep. `zoom` is the
  // magnification, and the middle of the view as shares of the whole width and height.
  x: { initial: 1, read: readComponent },
  y: { initial: Math.min(2, model.k), read: readComponent },
  hold: { initial: null, read: listOf([readComponent, readComponent]) },
  zoom: {
    initial: WHOLE_VIEW,
    read: listOf([numberIn(1, MOST_MAGNIFICATION), numberIn(0, 1), numberIn(0, 1)]),
  },
  marks: { initial: "points", read: oneOf(["points", "thumbnails"]) },
  probes: { initial: true, read: yesOrNo },
  highlight: { initial: "", read: oneOf([...personIds, ...faceIds]) },
  // Mix. `mix` has each slider in standard deviations, or null where it has not been moved.
  // `rest` is the percentage kept of the components that have no slider.
  start: { initial: "mean", read: oneOf(["mean", ...faceIds]) },
  mix: {
    initial: Array(MIX_SLIDERS).fill(null),
    read: listOf(Array(MIX_SLIDERS).fill(readSigmas)),
  },
  rest: { initial: 100, read: wholeIn(0, 100) },
  from: { initial: "1", read: oneOf(faceIds) },
  to: { initial: model.faces.at(-1).id, read: oneOf(faceIds) },
  morph: { initial: 50, read: wholeIn(0, 100) },
  // Probes. `show` is the filter.
  probe: { initial: firstProbe?.id, read: oneOf(model.probes.map((probe) => probe.id)) },
  show: {
    initial: "all",
    read: oneOf(model.probes.flatMap((probe) => [probe.status, probe.outcome])),
  },
};

/** A value for every field: the one in the address, or else the initial one. */
function readAddress() {
  const [section, query] = location.hash.slice(1).split("?");
  const given = new URLSearchParams(query);
  given.set("section", section);
  const values = Object.entries(FIELDS).map(([name, { initial, read }]) => [
    name,
    given.has(name) ? (read(given.get(name)) ?? initial) : initial,
  ]);
  return Object.fromEntries(values);
}

/** The address of a state. It leaves out whatever has its initial value. */
function addressOf(values) {
  const rounded = (value) => (typeof value === "number" ? Number(value.toFixed(5)) : value);
  const asText = (value) => [value].flat().map(rounded).join(",");
  const query = Object.keys(FIELDS)
    .filter((name) => name !== "section" && asText(values[name]) !== asText(FIELDS[name].initial))
    .map((name) => `${name}=${asText(values[name])}`);
  return `#${values.section}${query.length ? "?" : ""}${query.join("&")}`;
}
