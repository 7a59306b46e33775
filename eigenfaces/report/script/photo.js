// The reader's own photo: fitting it under the outline of the mean face, and what comes of it.

const CROP_SHARE = 0.7; // of the editor's side; the rest shows what lies around the crop
const SIZE_LIMITS = [0.5, 16];

/** The mean face's outline, as a canvas that is transparent elsewhere. */
function outlineCanvas() {
  const [width, height] = [model.outline[0].length, model.outline.length];
  const image = new ImageData(width, height);
  model.outline.forEach((row, y) =>
    row.forEach((ink, x) => ink && image.data.set([255, 214, 64, ink], 4 * (y * width + x))),
  );
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** The editor's pixels for each pixel of the crop. */
const editorScale = (side) => (CROP_SHARE * side) / Math.max(model.width, model.height);

function drawEditor({ context, width, height }, outline) {
  const { camera, photo } = state;
  const crop = [-model.width / 2, -model.height / 2, model.width, model.height];
  const scale = editorScale(height);
  context.fillStyle = "gray";
  context.fillRect(0, 0, width, height);
  context.translate(width / 2, height / 2);
  context.scale(scale, scale);
  if (state.cameraIsReady) {
    const image = Object.assign(camera, { width: camera.videoWidth, height: camera.videoHeight });
    context.scale(-1, 1); // people expect to see themselves as in a mirror
    drawPhoto(context, { image, x: 0, y: 0, size: CAMERA_SIZE, turn: 0 });
  } else if (photo && !camera) {
    drawPhoto(context, photo);
  } else {
    context.drawImage(byId("mean-face"), ...crop);
  }
  context.drawImage(outline, ...crop);
  // Dim what lies outside the crop.
  context.rect(...crop);
  context.rect(-width / scale, -height / scale, (2 * width) / scale, (2 * height) / scale);
  context.fillStyle = "#0009";
  context.fill("evenodd");
}

/** Shift the photo by (dx, dy), and scale and turn it about (x, y), all in the crop's pixels. */
function movePhoto({ x = 0, y = 0, dx = 0, dy = 0, scale = 1, turn = 0 }) {
  const { photo } = state;
  if (!photo || state.camera) return;
  const size = clamp(photo.size * scale, ...SIZE_LIMITS);
  const middle = new DOMMatrix()
    .translate(x + dx, y + dy)
    .rotate(degrees(turn))
    .scale(size / photo.size)
    .transformPoint({ x: photo.x - x, y: photo.y - y });
  const turned = Math.atan2(Math.sin(photo.turn + turn), Math.cos(photo.turn + turn));
  change({ photo: { ...photo, x: middle.x, y: middle.y, size, turn: turned } });
}

const degrees = (radians) => (180 * radians) / Math.PI;

function setUpEditor() {
  const canvas = byId("editor");
  const outline = outlineCanvas();
  const redraw = followOnCanvas(canvas, (surface) => drawEditor(surface, outline));
  function showCamera() {
    redraw();
    if (state.cameraIsReady) requestAnimationFrame(showCamera);
  }
  follow(() => state.cameraIsReady && requestAnimationFrame(showCamera));

  const isMovable = () => state.photo !== null && !state.camera;
  addGestures(canvas, {
    move({ x, y, dx = 0, dy = 0, scale, turn }) {
      const side = canvas.clientHeight;
      const inCrop = (pixels) => pixels / editorScale(side);
      const about = x === undefined ? {} : { x: inCrop(x - side / 2), y: inCrop(y - side / 2) };
      movePhoto({ ...about, dx: inCrop(dx), dy: inCrop(dy), scale, turn });
    },
    fingers: 1,
    keyShift: 3,
    keyScale: 1.03,
    takesWheel: isMovable,
  });
  // The slider for size counts doublings, so that each step looks as large as the last.
  bindSlider(
    byId("photo-size"),
    () => Math.log2(state.photo?.size ?? 1),
    (doublings) => movePhoto({ scale: 2 ** doublings / state.photo.size }),
  );
  bindSlider(
    byId("photo-turn"),
    () => degrees(state.photo?.turn ?? 0),
    (angle) => movePhoto({ turn: (angle * Math.PI) / 180 - state.photo.turn }),
  );
  follow(() => {
    canvas.classList.toggle("movable", isMovable());
    byId("photo-pose").disabled = !isMovable();
  });
}

function setUpOwnFace() {
  const blend = new Blend();
  bindField(byId("own-k"), "k");
  followText("own-k-value", () => state.k);
  follow(() => {
    const face = ownFace();
    byId("own").disabled = !face;
    if (face) paint(byId("own-original"), face.picture);
    else paintNothing(byId("own-original"));
    byId("own-nearest").replaceChildren(...nearestFigures(face?.nearest ?? []));
    byId("photo").classList.toggle("has-photo", Boolean(face));
  });
  follow(() => {
    const face = ownFace();
    if (face) paint(byId("own-rebuilt"), blend.set(face.scores.subarray(0, state.k)));
    else paintNothing(byId("own-rebuilt"));
  });

  byId("own-to-reconstruct").onclick = () => goTo("reconstruct", { face: "own" });
  byId("own-to-space").onclick = () => findInSpace(ownFace());
  byId("own-to-mix").onclick = () => goTo("mix", { ...UNMIXED, start: "own", from: "own" });
  byId("remove-photo").onclick = () => {
    const naming = Object.keys(FIELDS).filter((field) => state[field] === "own");
    const initial = naming.map((field) => [field, FIELDS[field].initial]);
    change({ ...Object.fromEntries(initial), photo: null });
  };
  setUpSaving(
    "photo",
    () =>
      `A new photo, its reconstruction from k = ${state.k} eigenfaces, and the nearest training ` +
      `faces by eigenface distance over ${model.k} components.`,
    (surface) => drawFigures(surface, figuresIn("#own")),
  );
}

function setUpPhoto() {
  const isAvailable = model.normalize in NORMALISATIONS;
  byId(isAvailable ? "photo-unavailable" : "photo-tools").remove();
  if (!isAvailable) return;
  setUpPhotoSources();
  setUpEditor();
  setUpOwnFace();
}
