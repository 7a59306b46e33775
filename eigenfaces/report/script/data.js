// Read what Python put in the page. `encoding.py` describes the arrays' form.

const ARRAY_TYPES = { uint8: Uint8Array, int16: Int16Array, float32: Float32Array };

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text); // quicker, but only in new browsers
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

async function inflate(text) {
  const bytes = fromBase64(text);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** A packed matrix, as a list of its rows. */
async function unpack({ type, shape: [rows, columns], text }) {
  const planes = await inflate(text);
  const values = new ARRAY_TYPES[type](rows * columns);
  const [count, size] = [values.length, values.BYTES_PER_ELEMENT];
  const bytes = new Uint8Array(values.buffer);
  for (let plane = 0; plane < size; plane++) {
    for (let i = 0; i < count; i++) bytes[i * size + plane] = planes[plane * count + i];
  }
  if (type !== "float32") {
    for (let i = 0, sum = 0; i < count; i++) values[i] = sum = (sum + values[i] - 128) & 0xffff;
  }
  return range(rows).map((row) => values.subarray(row * columns, (row + 1) * columns));
}

const model = JSON.parse(byId("data").textContent);

/** Adds `mean`, `basis`, and `all`: the training faces, then the probes that have a face. */
async function loadModel() {
  const names = ["mean", "basis", "pictures", "scores", "errors"];
  const unpacked = await Promise.all(names.map((name) => unpack(model.arrays[name])));
  const [[mean], basis, pictures, scores, errors] = unpacked;
  for (const face of model.faces) face.name = model.people[face.person] ?? null;
  for (const probe of model.probes) Object.assign(probe, { name: probe.label, isProbe: true });
  const all = [...model.faces, ...model.probes.filter((probe) => probe.hasFace)];
  all.forEach((face, row) => {
    const picture = pictures[model.pictureRows[row]];
    Object.assign(face, { row, picture, scores: scores[row], errors: errors[row] });
  });
  Object.assign(model, { mean, basis, all, k: basis.length, arrays: null });
}

/** The image's name, with the person's unless that is its folder. */
function titleOf({ name, image }) {
  return name === null || image.startsWith(`${name}/`) ? image : `${name} · ${image}`;
}
