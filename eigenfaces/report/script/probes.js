// The probes: a gallery to choose from, and all about the chosen one.

const probesOfKind = (kind) =>
  model.probes.filter((probe) => ["all", probe.status, probe.outcome].includes(kind));

/** The probe that the state names, or the first that the filter lets through. */
function chosenProbe() {
  const shown = probesOfKind(state.show);
  return shown.find((probe) => probe.id === state.probe) ?? shown[0];
}

const photoLoadingFor = new WeakMap(); // by canvas, so that a slow photo cannot replace a later one

/** The photo that a probe came from, with a frame around its face. */
function paintSourcePhoto(canvas, { photo, box, picture }) {
  photoLoadingFor.delete(canvas);
  if (photo === null) return picture ? paint(canvas, picture) : paintNothing(canvas);
  const image = element("img", { src: model.photos[photo] });
  photoLoadingFor.set(canvas, image);
  image.onload = () => {
    if (photoLoadingFor.get(canvas) !== image) return;
    const { width, height } = image;
    const context = Object.assign(canvas, { width, height }).getContext("2d");
    context.drawImage(image, 0, 0);
    Object.assign(context, { strokeStyle: "#ffd640", lineWidth: Math.max(width, height) / 80 });
    if (box) context.strokeRect(...box);
  };
}

/** A radio button for each kind of answer and of mistake that occurs. */
function setUpFilters() {
  const kinds = { all: { filter: "All" }, ...STATUSES, ...MISTAKES };
  for (const [kind, { filter }] of Object.entries(kinds)) {
    const count = probesOfKind(kind).length;
    const input = element("input", { type: "radio", name: "filter", value: kind });
    const label = element("label", {}, input, `${filter} `, element("b", {}, count));
    if (count) byId("filters").append(label);
  }
  bindChoices(
    byId("filters"),
    () => state.show,
    (show) => change({ show }),
  );
}

function setUpProbeList() {
  const caption = (probe) => [
    (MISTAKES[probe.outcome]?.mark ?? "") + STATUSES[probe.status].caption(probe),
  ];
  const choose = (probe) => change({ probe: probe.id });
  const gallery = new Gallery(byId("probe-list"), model.probes, caption, choose);
  for (const [probe, button] of gallery.buttons) {
    button.classList.toggle("wrong", probe.outcome in MISTAKES);
    // The arrow keys choose as they go.
    button.onfocus = () => button.matches(":focus-visible") && choose(probe);
  }
  follow(() => gallery.show(probesOfKind(state.show), chosenProbe()));
}

/** Every part keeps its room whatever the probe, so that choosing one moves nothing. */
function setUpProbeCard() {
  const blend = new Blend();
  const headline = (probe) => STATUSES[probe.status].headline(probe);
  follow(() => {
    const probe = chosenProbe();
    byId("verdict").textContent = headline(probe);
    byId("verdict").classList.toggle("wrong", probe.outcome in MISTAKES);
    byId("reason").textContent = explain(probe);
    if (model.photos.length) paintSourcePhoto(byId("probe-photo"), probe);
    if (probe.hasFace) {
      paint(byId("probe-original"), probe.picture);
      paint(byId("probe-rebuilt"), blend.set(probe.scores));
    } else {
      for (const id of ["probe-original", "probe-rebuilt"]) paintNothing(byId(id));
    }
    for (const part of document.querySelectorAll("#probe .needs-face")) {
      part.classList.toggle("blank", !probe.hasFace);
    }
    byId("nearest").replaceChildren(...nearestFigures(probe.nearest));
    showDistances(probe);
  });

  const threshold =
    model.threshold === null ? "" : ` The threshold is ${distanceText(model.threshold)}.`;
  setUpSaving(
    "probe",
    () => `${headline(chosenProbe())}. ${explain(chosenProbe())}${threshold}`,
    (surface) =>
      drawFigures(
        surface,
        figuresIn("#probe").filter((each) => !each.matches(".blank")),
      ),
  );
}

function setUpProbeMap() {
  const components = [FIELDS.x.initial, FIELDS.y.initial];
  followOnCanvas(byId("probe-map"), (surface) => {
    const linked = chosenProbe();
    if (!linked.hasFace) return;
    const faces = [...model.faces, linked];
    const ranges = components.map((component) => rangeOf(faces, component));
    new Scatter(surface, { faces, components, ranges, linked, lit: withNearest(linked) });
  });
  byId("to-reconstruct").onclick = () => goTo("reconstruct", { face: chosenProbe().id });
  byId("to-space").onclick = () => findInSpace(chosenProbe());
}

function setUpProbes() {
  setUpFilters();
  setUpProbeCard();
  if (model.k) setUpProbeMap();
  setUpProbeList();
}
