// Weighted sums of eigenfaces, and putting pixels on a canvas.

/** The mean face plus weighted components, in grey levels. */
class Blend {
  pixels = Float64Array.from(model.mean);
  #weights = new Float64Array(model.k);

  /** Only changed weights cost anything, so a slider's step is one pass over the pixels. */
  set(weights) {
    const pixels = this.pixels;
    for (let j = 0; j < model.k; j++) {
      const weight = weights[j] ?? 0;
      const change = (weight - this.#weights[j]) * model.steps[j];
      if (change === 0) continue;
      const component = model.basis[j];
      for (let i = 0; i < pixels.length; i++) pixels[i] += change * component[i];
      this.#weights[j] = weight;
    }
    return pixels;
  }
}

const scratch = new ImageData(model.width, model.height);
scratch.data.fill(255);

function showScratch(canvas) {
  if (canvas.width !== model.width) canvas.width = model.width;
  if (canvas.height !== model.height) canvas.height = model.height;
  canvas.getContext("2d").putImageData(scratch, 0, 0);
  return canvas;
}

/** Grey levels, which the canvas rounds and keeps within 0 to 255. */
function paint(canvas, pixels) {
  const rgba = scratch.data;
  for (let i = 0; i < pixels.length; i++)
    rgba[4 * i] = rgba[4 * i + 1] = rgba[4 * i + 2] = pixels[i];
  return showScratch(canvas);
}

/** An empty picture that takes up a face's room, so that the layout stays still. */
const paintNothing = (canvas) =>
  Object.assign(canvas, { width: model.width, height: model.height });

function paintEigenface(canvas, index) {
  const component = model.basis[index];
  const grey = new Float32Array(component);
  let peak = 1;
  for (let i = 0; i < grey.length; i++) peak = Math.max(peak, Math.abs(grey[i]));
  for (let i = 0; i < grey.length; i++) grey[i] = 127.5 * (1 + grey[i] / peak);
  return paint(canvas, grey);
}

const RESIDUAL_RANGE = 64; // grey levels; it is fixed, so that the residual fades as k grows

function paintResidual(canvas, original, rebuilt) {
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const { page, accent, warm } = colours();
  const [zero, below, above] = [page, accent, warm].map(channels);
  for (let i = 0; i < original.length; i++) {
    const difference = original[i] - clamp(rebuilt[i], 0, 255);
    const share = Math.min(1, Math.abs(difference) / RESIDUAL_RANGE);
    const full = difference < 0 ? below : above;
    for (let c = 0; c < 3; c++) scratch.data[4 * i + c] = zero[c] + share * (full[c] - zero[c]);
  }
  showScratch(canvas);
}
