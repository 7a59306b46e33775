// Unpack the model, and set up the sections that the page has.

try {
  setUpTheme();
  await loadModel();
  setUpOverview();
  let open = null;
  if (model.k) {
    open = { reconstruct: setUpReconstruct(), space: setUpSpace() };
    setUpMix();
    setUpMorph();
  }
  if (model.probes.length) setUpProbes(open);
  setUpNavigation();
  document.body.ariaBusy = false;
  // The pictures have only now taken up their room.
  if (location.hash) byId(location.hash.slice(1))?.scrollIntoView();
} catch (error) {
  byId("failure").hidden = false;
  throw error;
}
