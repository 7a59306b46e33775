// Faces made from weights: by slider, by chance, and between two faces.

const MORPH_STEPS = 7;
const UNMIXED = { mix: FIELDS.mix.initial, rest: FIELDS.rest.initial };

/** A draw from the standard normal distribution, by the Box-Muller transform. */
function normal() {
  return Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
}

const startSigmas = (j) => faceIn("start").scores[j] / model.deviations[j];
const mixSigmas = (j) => state.mix[j] ?? startSigmas(j);

function sigmasText(j) {
  const sigmas = Number(mixSigmas(j).toFixed(1));
  return `${sigmas > 0 ? "+" : ""}${signed(sigmas.toFixed(1))}\u00a0σ`;
}

/** Every weight is set by a slider in sight: its own, or the one for all the later components. */
function mixWeights() {
  return faceIn("start").scores.map((score, j) =>
    j < MIX_SLIDERS ? mixSigmas(j) * model.deviations[j] : (score * state.rest) / 100,
  );
}

function weightSlider(j) {
  const name = `Component ${j + 1}`;
  const slider = element("input", { type: "range", step: 0.1, ariaLabel: name });
  const value = element("span", { className: "value" });
  follow(() => {
    const reach = Math.ceil(Math.max(3, Math.abs(startSigmas(j)), Math.abs(mixSigmas(j))));
    Object.assign(slider, { min: -reach, max: reach });
    value.textContent = slider.ariaValueText = sigmasText(j);
  });
  bindSlider(
    slider,
    () => mixSigmas(j).toFixed(1),
    (sigmas) => change({ mix: state.mix.with(j, sigmas) }, name),
  );
  const eigenface = paintEigenface(element("canvas"), j);
  return element("label", { className: "slider" }, eigenface, name, value, slider);
}

function setUpMix() {
  const blend = new Blend();
  const hasRest = () => model.k > MIX_SLIDERS && faceIn("start") !== meanFace;
  setUpPicker("start", UNMIXED);
  byId("weights").append(...range(MIX_SLIDERS).map(weightSlider));
  bindField(byId("rest"), "rest");
  followText("rest-value", () => `${state.rest}%`);
  follow(() => (byId("rest").parentElement.hidden = !hasRest()));
  follow(() => paint(byId("mixed"), blend.set(mixWeights())));
  followText("start-note", () => unseenNote(faceIn("start")));

  byId("reset").onclick = () => change(UNMIXED);
  byId("random").onclick = () => {
    const mix = range(MIX_SLIDERS).map(() => Number(normal().toFixed(1)));
    change({ ...UNMIXED, start: "mean", mix });
  };
  setUpSaving(
    "mix",
    () =>
      `The mean face plus eigenfaces 1 to ${MIX_SLIDERS}, with the weights ` +
      range(MIX_SLIDERS).map(sigmasText).join(", ") +
      (hasRest() ? `, and ${state.rest}% of the later ones of ${titleOf(faceIn("start"))}.` : "."),
    (surface) => drawFigures(surface, [byId("mixed").parentElement]),
  );
}

function setUpMorph() {
  const ends = { from: new Blend(), to: new Blend() };
  const pixels = new Float32Array(model.mean.length);

  // Mixing two sums is the same as summing mixed weights, and far quicker.
  function between(share) {
    const [from, to] = ["from", "to"].map((end) => ends[end].set(faceIn(end).scores));
    for (let i = 0; i < pixels.length; i++) pixels[i] = from[i] + share * (to[i] - from[i]);
    return pixels;
  }

  setUpPicker("from");
  setUpPicker("to");
  bindField(byId("morph"), "morph");
  followText("morph-value", () => `${state.morph}%`);
  follow(() => paint(byId("morphed"), between(state.morph / 100)));
  follow(() => {
    const shares = range(MORPH_STEPS).map((step) => step / (MORPH_STEPS - 1));
    const figures = shares.map((share) =>
      figure(paint(element("canvas"), between(share)), `${Math.round(100 * share)}%`),
    );
    byId("morph-steps").replaceChildren(...figures);
  });
  followText("morph-note", () => unseenNote(faceIn("from")) || unseenNote(faceIn("to")));
  setUpSaving(
    "morph",
    () =>
      `${state.morph}% of the way from ${titleOf(faceIn("from"))} to ${titleOf(faceIn("to"))}, ` +
      "along the straight line between their weights.",
    (surface) => drawFigures(surface, [byId("morphed").parentElement], figuresIn("#morph-steps")),
  );
}
