// The model's answer for a probe, in words and as bars against the threshold.

const nearestName = (probe) => nameText(probe.nearest[0].face.name);

// For each status: what its filter is called, and a probe's headline, caption and reason.
const STATUSES = {
  match: {
    filter: "Named",
    headline: (probe) => `Recognised as ${nearestName(probe)}`,
    caption: (probe) => isolated(probe.nearest[0].face.name),
    reason: () => "The nearest person is within the threshold.",
  },
  unknown: {
    filter: "Unknown",
    headline: (probe) => (probe.probable ? `Unknown, probably ${nearestName(probe)}` : "Unknown"),
    caption: () => "unknown",
    reason: (probe) => `Even the nearest person, ${nearestName(probe)}, is beyond the threshold.`,
  },
  nearest: {
    filter: "Answered",
    headline: (probe) => `Nearest to ${nearestName(probe)}`,
    caption: (probe) => `≈ ${nearestName(probe)}`,
    reason: () => "The model has no threshold, so it cannot tell whether this is a stranger.",
  },
  unnamed: {
    filter: "Faces",
    headline: () => "No name to give",
    caption: (probe) => pathText(fileOf(probe), 10),
    reason: () => "The model was trained on faces without names.",
  },
  no_face: {
    filter: "No face",
    headline: () => "No face",
    caption: () => "no face",
    reason: (probe) => (probe.hasFace ? "This is too unlike a face." : "No face was found in it."),
  },
  error: {
    filter: "Unreadable",
    headline: () => "Unreadable",
    caption: () => "error",
    reason: () => "The file is damaged, or is no image.",
  },
};

// The ways in which an answer can differ from the name that the probe is filed under.
const MISTAKES = {
  misnamed: { filter: "✗ Wrong name", mark: "✗ ", judgement: "so the name is wrong" },
  accepted: { filter: "✗ Stranger named", mark: "✗ ", judgement: "so a stranger got a name" },
  missed: { filter: "○ Missed", mark: "○ ", judgement: "so a known person was missed" },
};

/** How often a stranger's photo is as near as this probe. */
function oddsOf({ falseAccept }) {
  if (falseAccept > 0.5) return "Most strangers come this near.";
  if (falseAccept < 0.001) return "Fewer than 1 in 1,000 strangers come this near.";
  return `1 in ${Math.round(1 / falseAccept).toLocaleString("en")} strangers comes this near.`;
}

function explain(probe) {
  const sentences = [`${pathText(probe.image)}: ${STATUSES[probe.status].reason(probe)}`];
  if (probe.falseAccept !== null) sentences.push(oddsOf(probe));
  if (probe.label !== null && probe.nearest.length) {
    const clauses = [
      `It is filed under ${nameText(probe.label)}`,
      probe.stranger && "whom the model does not know",
      probe.outcome === "right" ? "so the answer is right" : MISTAKES[probe.outcome]?.judgement,
    ];
    sentences.push(`${clauses.filter(Boolean).join(", ")}.`);
  }
  if (probe.hasFace && !probe.unseen)
    sentences.push("This very image is among the training faces.");
  return sentences.join(" ");
}

function showDistances({ nearest }) {
  const { threshold } = model;
  const bars = byId("bars");
  const longest = 1.05 * Math.max(threshold ?? 0, ...nearest.map((each) => each.distance)) || 1;
  const length = (distance) => `${(100 * distance) / longest}%`;
  const row = (name, track, distance) => [
    element("span", { title: name, dir: "auto" }, name),
    track,
    element("span", {}, distanceText(distance)),
  ];

  const cells = nearest.flatMap(({ face, distance }) => {
    const track = element("div", { className: "track" });
    track.classList.toggle("within", threshold !== null && distance <= threshold);
    track.style.setProperty("--length", length(distance));
    return row(face.name, track, distance);
  });
  if (threshold !== null) {
    cells.push(...row("Threshold", element("div", { className: "track" }), threshold));
    bars.style.setProperty("--limit", length(threshold));
  }
  bars.classList.toggle("limited", threshold !== null);
  bars.replaceChildren(...cells);
  byId("distances").classList.toggle("blank", !nearest.length);
}
