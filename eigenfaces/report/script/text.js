// Numbers and names as the page writes them.

const signed = (text) => text.replace("-", "−");
const significant = (value, digits) => signed(String(Number(value.toPrecision(digits))));

function percent(share) {
  return share < 0.0095 ? `${significant(100 * share, 2)}%` : `${(100 * share).toFixed(1)}%`;
}

const RIGHT_TO_LEFT =
  /[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** Fence off Hebrew or Arabic text, which would otherwise swap places with what is beside it. */
const isolated = (text) => (RIGHT_TO_LEFT.test(text) ? `\u2068${text}\u2069` : text);

/** Long text loses its middle, because the end is what tells two files apart. */
function shortened(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  return [...letters.slice(0, most / 2), "…", ...letters.slice(1 - most / 2)].join("");
}

/** A person's name, ready to stand in a sentence. */
const nameText = (name, most = 40) => isolated(shortened(name, most));

/** A path whose folder, file name and extension stay in that order, and all in sight. */
function pathText(path, most = 40) {
  const parts = path.split(/(\/|\.\w+$)/);
  return parts.map((part) => nameText(part, most)).join("");
}

const fileOf = (face) => face.image.split("/").at(-1);

/** The image's name, with the person's unless that is its folder. */
function titleOf({ name, image }, most = 40) {
  const path = pathText(image, most);
  if (!name || image.startsWith(`${name}/`)) return path;
  return `${nameText(name, most)} · ${path}`;
}

/** Text without capitals and accents, so that a search for "zoe" finds Zoë. */
const searchable = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{Mark}/gu, "")
    .toLowerCase();
