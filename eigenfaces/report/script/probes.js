// The probes: a gallery to choose from, and all about the chosen one.

function showNearest(probe) {
  const figures = probe.nearest.map(({ row }, rank) => {
    const { picture, name, image } = model.faces[row];
    const canvas = element("canvas", { role: "img", ariaLabel: name });
    const title = element("b", { title: name }, `${["Nearest", "2nd", "3rd"][rank]}: ${name}`);
    return figure(paint(canvas, picture), title, element("span", { title: image }, image));
  });
  byId("nearest").replaceChildren(...figures);
}

/** A radio button for each kind of answer that occurs. `onFilter` gets its probes. */
function addFilters(onFilter) {
  const kinds = [
    ["All", () => true],
    ...Object.entries(STATUSES).map(([status, { filter }]) => [filter, (p) => p.status === status]),
    ["✗ Wrong", (probe) => probe.right === false],
  ];
  kinds.forEach(([name, belongs], index) => {
    const probes = model.probes.filter(belongs);
    if (!probes.length) return;
    const input = element("input", { type: "radio", name: "filter", checked: index === 0 });
    input.onchange = () => onFilter(probes);
    byId("filters").append(
      element("label", {}, input, `${name} `, element("b", {}, probes.length)),
    );
  });
}

/** `open` has the functions that take a probe to the other sections, if the page has those. */
function setUpProbes(open) {
  const blend = new Blend();
  const plot = open && new Scatter(byId("probe-map"));

  function show(probe) {
    gallery.mark(probe);
    byId("verdict").textContent = STATUSES[probe.status].headline(probe);
    byId("verdict").classList.toggle("wrong", probe.right === false);
    byId("reason").textContent = explain(probe);
    byId("nearest").parentElement.hidden = byId("evidence").hidden = !probe.hasFace;
    if (!probe.hasFace) return;
    paint(byId("probe-original"), probe.picture);
    paint(byId("probe-rebuilt"), blend.set(probe.scores));
    showNearest(probe);
    showDistances(probe);
    if (!open) return;
    plot.faces = [...model.faces, probe];
    plot.link(probe);
    plot.fit();
    plot.draw();
    byId("to-reconstruct").onclick = () => open.reconstruct(probe);
    byId("to-space").onclick = () => open.space(probe);
  }

  const caption = (probe) =>
    (probe.right === false ? "✗ " : "") + STATUSES[probe.status].caption(probe);
  const gallery = new Gallery(byId("probe-list"), model.probes, caption, show);
  for (const probe of model.probes) {
    gallery.button(probe).classList.toggle("wrong", probe.right === false);
    gallery.button(probe).onfocus = () => show(probe);
  }
  addFilters((probes) => {
    for (const probe of model.probes) gallery.button(probe).hidden = !probes.includes(probe);
    byId("probe-list").scrollTop = 0;
    show(probes[0]);
  });
  show(model.probes.find((probe) => probe.hasFace) ?? model.probes[0]);
}
