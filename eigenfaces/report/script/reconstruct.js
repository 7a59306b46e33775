// One face from its first k components.

/** Returns the function that opens a face here. */
function setUpReconstruct() {
  const slider = byId("k");
  const blend = new Blend();
  const curve = new Curve(byId("error-curve"), 0, "k");

  function update() {
    const { picture, scores, errors } = picker.face;
    const k = slider.valueAsNumber;
    const rebuilt = blend.set(scores.subarray(0, k));
    paint(byId("original"), picture);
    paint(byId("reconstruction"), rebuilt);
    paintResidual(byId("residual"), picture, rebuilt);
    const psnr = 20 * Math.log10(model.span / errors[k]);
    byId("k-value").textContent = k;
    byId("kept").textContent = percent(model.kept[k - 1] ?? 0);
    byId("rmse").textContent = errors[k].toFixed(4);
    byId("psnr").textContent = psnr > 90 ? "∞" : psnr.toFixed(1); // past that, it is all rounding
    curve.show(errors, [0, 1.05 * Math.max(...errors) || 1], k);
  }

  const picker = new Picker("face", update);
  slider.value = Math.min(25, Math.ceil(model.k / 2));
  slider.oninput = update;
  addEventListener("themechange", update);
  const { canvas } = curve.axes;
  canvas.onpointerdown = canvas.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    slider.value = curve.at(event);
    update();
  };
  picker.choose(model.faces[0]);

  return (face) => {
    picker.choose(face);
    byId("reconstruct").scrollIntoView();
    slider.focus({ preventScroll: true });
  };
}
