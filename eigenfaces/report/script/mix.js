// Faces made from weights: by slider, by chance, and between two faces.

const SLIDERS = 12;
const MORPH_STEPS = 7;

/** A draw from the standard normal distribution, by the Box-Muller transform. */
function normal() {
  return Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
}

function setUpMix() {
  const blend = new Blend();
  let weights;

  const sliders = range(Math.min(SLIDERS, model.k)).map((j) => {
    const name = `Component ${j + 1}`;
    const input = element("input", { type: "range", step: 0.1, ariaLabel: name });
    const value = element("span", { className: "value" });
    const eigenface = paintEigenface(element("canvas"), j);
    byId("weights").append(
      element("label", { className: "slider" }, eigenface, name, value, input),
    );
    input.oninput = () => {
      weights[j] = input.valueAsNumber * model.deviations[j];
      update();
    };
    return { input, value };
  });

  function update() {
    paint(byId("mixed"), blend.set(weights));
    for (const { input, value } of sliders) {
      const sigmas = input.valueAsNumber;
      const text = `${sigmas > 0 ? "+" : ""}${signed(sigmas.toFixed(1))} σ`;
      value.textContent = input.ariaValueText = text;
    }
  }

  function start(scores) {
    weights = Array.from(scores);
    sliders.forEach(({ input }, j) => {
      const sigmas = weights[j] / model.deviations[j];
      const reach = Math.max(3, Math.ceil(Math.abs(sigmas)));
      Object.assign(input, { min: -reach, max: reach, value: sigmas.toFixed(1) });
    });
    update();
  }

  const reset = () => start(picker.face.scores);
  const picker = new Picker("start", reset, true);
  byId("reset").onclick = reset;
  byId("random").onclick = () => start(model.deviations.map((deviation) => deviation * normal()));
  picker.choose(picker.face);
}

function setUpMorph() {
  const slider = byId("morph");
  const steps = range(MORPH_STEPS).map(() => byId("morph-steps").appendChild(element("canvas")));
  const blends = [new Blend(), new Blend()];
  const pixels = new Float32Array(model.mean.length);

  // Mixing two sums is the same as summing mixed weights, and far quicker.
  function between(share) {
    const [from, to] = blends.map((blend) => blend.pixels);
    for (let i = 0; i < pixels.length; i++) pixels[i] = from[i] + share * (to[i] - from[i]);
    return pixels;
  }

  function slide() {
    paint(byId("morphed"), between(slider.value / 100));
    byId("morph-value").textContent = `${slider.value}%`;
  }

  function changeEnds() {
    pickers.forEach((picker, end) => blends[end].set(picker.face.scores));
    steps.forEach((canvas, i) => paint(canvas, between(i / (MORPH_STEPS - 1))));
    slide();
  }

  const pickers = ["from", "to"].map((id) => new Picker(id, changeEnds));
  slider.oninput = slide;
  pickers[0].choose(model.faces[0]);
  pickers[1].choose(model.faces.at(-1));
}
