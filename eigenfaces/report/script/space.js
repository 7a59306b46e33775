// The map of face space and its controls.

function showTip(plot, face) {
  const tip = byId("tip");
  tip.hidden = !face;
  if (!face) return;
  paint(tip.querySelector("canvas"), face.picture);
  const name = [face.isProbe && "Probe", face.name].filter(Boolean).join(": ");
  tip.querySelector("b").textContent = name;
  tip.querySelector("span").textContent = face.image;
  const { canvas, width, height, em } = plot.axes;
  const [x, y] = plot.placeOf(face);
  // On the side away from the middle it hides fewer faces.
  const [before, after] = [x - 1.5 * em - tip.offsetWidth, x + 1.5 * em];
  const sides = x > width / 2 ? [after, before] : [before, after];
  const left = sides.find((side) => side >= 0 && side + tip.offsetWidth <= width) ?? sides[1];
  const top = clamp(y - tip.offsetHeight / 2, 0, height - tip.offsetHeight);
  tip.style.left = `${canvas.offsetLeft + left}px`;
  tip.style.top = `${canvas.offsetTop + top}px`;
}

/** Returns the function that points a probe out here. */
function setUpSpace() {
  const canvas = byId("map");
  const plot = new Scatter(canvas);
  const selects = [byId("x-axis"), byId("y-axis")];
  const [person, withProbes] = [byId("person"), byId("with-probes")]; // either may be absent
  let pointed = null;

  function point(face) {
    if (face !== pointed) {
      plot.draw();
      if (face) plot.ring(face);
    }
    showTip(plot, (pointed = face));
  }

  function redraw() {
    canvas.classList.toggle("zoomed", plot.isZoomed);
    plot.draw();
    showTip(plot, (pointed = null));
  }

  function changeAxes() {
    plot.components = selects.map((select) => select.selectedIndex);
    paintEigenface(byId("x-eigenface"), plot.components[0]);
    paintEigenface(byId("y-eigenface"), plot.components[1]);
    if (!byId("hold").checked || !plot.view) plot.fit();
    redraw();
  }

  function highlight(chosen) {
    if (person) person.value = chosen ?? "";
    const own = model.all.filter((face) => face.person === chosen);
    Object.assign(plot, { highlighted: chosen === null ? null : new Set(own), linked: [] });
    redraw();
  }

  function select(face) {
    highlight(plot.highlighted?.has(face) ? null : (face?.person ?? null));
    point(face);
  }

  function step(direction) {
    const faces = plot.shown.filter((face) => plot.highlighted?.has(face) ?? true);
    const next = pointed ? faces.indexOf(pointed) + direction : Math.min(0, direction);
    point(faces.at(next % faces.length) ?? null);
  }

  function showProbes() {
    plot.faces = withProbes.checked ? model.all : model.faces;
    if (!withProbes.checked) plot.linked = [];
    changeAxes();
  }

  selects.forEach((select, axis) => {
    select.append(...range(model.k).map((j) => new Option(`Component ${j + 1}`, j + 1)));
    select.selectedIndex = plot.components[axis];
    select.onchange = changeAxes;
  });
  byId("hold").onchange = changeAxes;
  byId("points").onchange = byId("thumbnails").onchange = () => {
    plot.thumbnails = byId("thumbnails").checked;
    redraw();
  };
  if (person) {
    person.append(new Option("Nobody", ""), ...model.people.map((name, i) => new Option(name, i)));
    person.onchange = () => highlight(person.value === "" ? null : Number(person.value));
  }
  if (withProbes) withProbes.onchange = showProbes;
  for (const [id, factor] of [
    ["zoom-in", 1.5],
    ["zoom-out", 1 / 1.5],
    ["zoom-fit", null],
  ]) {
    byId(id).onclick = () => {
      if (factor) plot.zoom(factor);
      else plot.fit();
      redraw();
    };
  }
  addGestures(canvas, plot, {
    hover: (x, y) => point(plot.faceAt(x, y)),
    leave: () => point(null),
    tap: (x, y) => select(plot.faceAt(x, y)),
    moved: redraw,
    keys: {
      n: () => step(1),
      p: () => step(-1),
      enter: () => select(pointed),
      escape: () => highlight(null),
    },
  });
  changeAxes();

  return (probe) => {
    withProbes.checked = true;
    showProbes();
    highlight(null);
    plot.fit();
    plot.link(probe);
    byId("space").scrollIntoView();
    canvas.focus({ preventScroll: true });
    point(probe);
  };
}
