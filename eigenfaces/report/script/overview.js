// The mean face, the eigenfaces and the scree curve.

const EIGENFACES_AT_ONCE = 16;

function showEigenfaces(first) {
  const indices = range(model.k).slice(first, first + EIGENFACES_AT_ONCE);
  const figures = indices.map((j) => {
    const canvas = element("canvas", { role: "img", ariaLabel: `Eigenface ${j + 1}` });
    return figure(paintEigenface(canvas, j), element("b", {}, j + 1), percent(model.shares[j]));
  });
  byId("eigenfaces").replaceChildren(...figures);
  // The last page is kept full, so that the buttons stay under the pointer.
  const last = Math.max(0, model.k - EIGENFACES_AT_ONCE);
  for (const [id, direction] of [
    ["earlier", -1],
    ["later", 1],
  ]) {
    const next = clamp(first + direction * EIGENFACES_AT_ONCE, 0, last);
    Object.assign(byId(id), { hidden: !last, disabled: next === first });
    byId(id).onclick = () => showEigenfaces(next);
  }
}

function setUpScree() {
  const logs = model.shares.map(Math.log10);
  const decades = [Math.floor(logs.at(-1) - 0.01), Math.ceil(logs[0])];
  const asShare = (log) =>
    log < -5 ? signed(`1e${log + 2}%`) : `${significant(10 ** (log + 2), 1)}%`;
  const scree = new Curve(byId("scree"), 1, "Component", { format: asShare, least: 1 });
  const kept = new Curve(byId("cumulative"), 1, "k", { format: (v) => `${Math.round(100 * v)}%` });

  const mark = (k) => {
    scree.show(logs, decades, k);
    kept.show(model.kept, [0, 1], k);
    byId("scree-reading").textContent = `Component ${k} has ${percent(model.shares[k - 1])}.`;
    byId("cumulative-reading").textContent = `k = ${k} keeps ${percent(model.kept[k - 1])}.`;
  };
  for (const curve of [scree, kept]) {
    const { canvas } = curve.axes;
    canvas.onpointerdown = canvas.onpointermove = (event) => mark(curve.at(event));
    canvas.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) mark(clamp(curve.k + step, 1, curve.lastK));
    };
  }
  // Where the model kept fewer than it computed, that choice is the thing to see.
  const chosen = model.modelComponents < logs.length;
  const ninety = model.kept.findIndex((share) => share >= 0.9) + 1;
  mark(chosen || !ninety ? model.modelComponents : ninety);
}

function setUpOverview() {
  paint(byId("mean-face"), model.mean);
  if (!model.k) return;
  showEigenfaces(0);
  setUpScree();
}
