// The map of face space and its controls.

/** What is highlighted: the faces of a person, or a `linked` face with its nearest faces. */
function highlighted() {
  const person = personIds.indexOf(state.highlight);
  if (person >= 0) {
    const lit = model.all.filter((face) => face.person === person);
    return { lit, text: nameText(model.people[person]) };
  }
  const linked = faceWithId(state.highlight);
  if (!linked) return { lit: [] };
  const text = titleOf(linked, 16) + (linked.nearest?.length ? " and its nearest faces" : "");
  return { lit: withNearest(linked), linked, text };
}

/** A zoom whose view lies inside the whole one, so that zooming out always leads back there. */
function withinWhole([magnification, ...middle]) {
  if (magnification < 1.001) return WHOLE_VIEW;
  const half = 0.5 / magnification;
  return [magnification, ...middle.map((share) => clamp(share, half, 1 - half))];
}

/** The state's map, as `Scatter` takes it. */
function describeMap() {
  const { lit, linked } = highlighted();
  const everyFace = [...model.all, ownFace()].filter(Boolean);
  const components = [state.x, state.y];
  const [zoom, ...middle] = withinWhole(state.zoom);
  const ranges = (state.hold ?? components).map((component, axis) => {
    const [low, high] = rangeOf(everyFace, component);
    return [-0.5, 0.5].map((side) => low + (high - low) * (middle[axis] + side / zoom));
  });
  const faces = everyFace.filter((face) => state.probes || !face.isProbe || face === linked);
  return { faces, components, ranges, lit, linked, zoom, thumbnails: state.marks === "thumbnails" };
}

/** The card is beside the plot and not on it, so that it hides no face. */
function showCard() {
  const face = faceWithId(state.pointed) ?? highlighted().linked;
  const card = byId("tip");
  card.classList.toggle("empty", !face);
  if (!face) return card.querySelector("p").replaceChildren();
  paint(card.querySelector("canvas"), face.picture);
  const lines = face.isProbe
    ? [`Probe: ${STATUSES[face.status].headline(face)}`, titleOf(face, 20)]
    : [nameText(face.name ?? ""), pathText(face.image, 20)];
  card.querySelector("p").replaceChildren(...captionLines(...lines));
}

function setUpAxisLists() {
  for (const axis of ["x", "y"]) {
    const select = byId(`${axis}-axis`);
    const option = (j) => new Option(`${j + 1} (${percent(model.shares[j])})`, j + 1);
    select.append(...range(model.k).map(option));
    const choose = (value) =>
      change({ [axis]: Number(value), zoom: state.hold ? state.zoom : WHOLE_VIEW });
    bind(select, () => state[axis], choose);
    follow(() => paintEigenface(byId(`${axis}-eigenface`), state[axis] - 1));
  }
  bind(
    byId("hold"),
    () => state.hold !== null,
    (held) => change(held ? { hold: [state.x, state.y] } : { hold: null, zoom: WHOLE_VIEW }),
  );
}

function setUpHighlightList() {
  const select = byId("person");
  const single = new Option();
  const people = model.people.map((name, i) => new Option(nameText(name), personIds[i]));
  select.append(new Option("Nobody", ""), single, ...people);
  follow(() => {
    const { linked, text } = highlighted();
    single.hidden = single.disabled = !linked;
    Object.assign(single, { text: linked ? text : "", value: linked?.id ?? "none" });
  });
  bind(
    select,
    () => (highlighted().lit.length ? state.highlight : ""),
    (highlight) => change({ highlight }),
  );
}

function setUpMap() {
  const canvas = byId("map");
  let plot;
  const draw = (surface) => {
    const map = describeMap();
    plot = new Scatter(surface, { ...map, ringed: faceWithId(state.pointed) });
    const outside = map.faces.length - plot.marks.length;
    byId("outside").textContent = outside ? `${outside} of ${map.faces.length} out of view` : "";
  };
  followOnCanvas(canvas, draw, 680);

  function move({ x, y, dx = 0, dy = 0, scale }) {
    const { left, bottom, width, height } = plot.axes.box;
    const [before, ...middle] = withinWhole(state.zoom);
    const after = clamp(before * scale, 1, MOST_MAGNIFICATION);
    // The place that was under the pointer stays under it. Both are in shares of the view.
    const held = x === undefined ? [0, 0] : [(x - left) / width - 0.5, (bottom - y) / height - 0.5];
    const shift = [dx / width, -dy / height];
    const moved = middle.map((share, i) => share + held[i] / before - (held[i] + shift[i]) / after);
    change({ zoom: withinWhole([after, ...moved]) }, "zoom");
  }

  /** A training face stands for its person, and any other face for itself. */
  function select(face) {
    const id = face && ((!face.isProbe && personIds[face.person]) || face.id);
    const { lit, linked } = highlighted();
    // Looking at one of a probe's nearest faces should not undo the highlight.
    if (linked && face !== linked && lit.includes(face)) return change({ pointed: face.id });
    change({ highlight: id && id !== state.highlight ? id : "", pointed: face?.id ?? null });
  }

  function step(direction) {
    const anyLit = highlighted().lit.length > 0;
    const ids = plot.marks.filter((mark) => mark.lit || !anyLit).map((mark) => mark.face.id);
    const next = state.pointed ? ids.indexOf(state.pointed) + direction : Math.min(0, direction);
    change({ pointed: ids.at(next % ids.length) ?? null });
  }

  const isZoomed = () => state.zoom[0] > 1;
  const fit = () => change({ zoom: WHOLE_VIEW });
  byId("zoom-in").onclick = () => move({ scale: 1.5 });
  byId("zoom-out").onclick = () => move({ scale: 1 / 1.5 });
  byId("zoom-fit").onclick = fit;
  follow(() => canvas.classList.toggle("zoomed", isZoomed()));

  addGestures(canvas, {
    move,
    tap: (x, y) => select(plot.faceAt(x, y)),
    fingers: 2,
    keyShift: -40, // the view goes the arrow's way, so the faces go the other way
    keyScale: 1.5,
    takesWheel: (event) => event.deltaY < 0 || isZoomed(),
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!event.buttons) change({ pointed: plot?.faceAt(event.offsetX, event.offsetY)?.id ?? null });
  });
  onLeave(canvas, () => change({ pointed: null }));
  onKeys(canvas, {
    0: fit,
    n: () => step(1),
    p: () => step(-1),
    Enter: () => select(faceWithId(state.pointed)),
    Escape: () => select(null),
  });
}

function mapCaption() {
  const { text } = highlighted();
  const withProbes = state.probes && model.all.length > model.faces.length;
  const probes = state.marks === "points" ? " Diamonds are probes." : " Probes have orange frames.";
  return (
    `Faces placed by their weights on components ${state.x} and ${state.y}.` +
    (withProbes ? probes : "") +
    (text ? ` Highlighted: ${text}.` : "")
  );
}

function setUpSpace() {
  setUpAxisLists();
  setUpHighlightList();
  bindChoices(
    byId("marks"),
    () => state.marks,
    (marks) => change({ marks }),
  );
  bind(
    byId("with-probes"),
    () => state.probes,
    (probes) => change({ probes }),
  );
  setUpMap();
  follow(showCard);
  followText("map-caption", mapCaption);
  setUpSaving("map", mapCaption, (surface) => new Scatter(surface, describeMap()));
}

/** Show a probe or photo on the map, with its nearest faces. */
function findInSpace(face) {
  goTo("space", { highlight: face.id, hold: null, zoom: WHOLE_VIEW, pointed: null });
}
