// Faces on two components, as points or thumbnails.

const ZOOM_LIMITS = [0.5, 500];

/** Hues a golden angle apart, so that people listed together look least alike. */
function colourOf(face) {
  if (face.person === null) return colours.accent;
  const lightness = (colours.dark ? 0.7 : 0.56) + 0.06 * (face.person % 3);
  return `oklch(${lightness} 0.11 ${(250 + 137.508 * face.person) % 360})`;
}

class Scatter {
  faces = model.all;
  components = [0, Math.min(1, model.k - 1)];
  thumbnails = false;
  highlighted = null; // a set of faces, which sends the others into the background
  linked = []; // a face, then others to join it to
  #marks = [];

  constructor(canvas) {
    this.axes = new Axes(canvas, () => this.draw());
  }

  fit() {
    this.view = this.components.map((j) => {
      const scores = this.faces.map((face) => face.scores[j]);
      const [low, high] = [Math.min(...scores), Math.max(...scores)];
      const margin = 0.09 * (high - low) || 1;
      return [low - margin, high + margin];
    });
    this.magnification = 1;
  }

  get isZoomed() {
    return this.magnification > 1.001;
  }

  /** Magnify around a pixel, by default the middle one. */
  zoom(wanted, x, y) {
    const factor = clamp(this.magnification * wanted, ...ZOOM_LIMITS) / this.magnification;
    const pointed = [this.axes.fromX(x), this.axes.fromY(y)];
    this.view = this.view.map(([low, high], axis) => {
      const still = x === undefined ? (low + high) / 2 : pointed[axis];
      return [still + (low - still) / factor, still + (high - still) / factor];
    });
    this.magnification *= factor;
  }

  pan(dx, dy) {
    const shares = [-dx / this.axes.box.width, dy / this.axes.box.height];
    this.view = this.view.map(([low, high], axis) => {
      const shift = shares[axis] * (high - low);
      return [low + shift, high + shift];
    });
  }

  /** Single out a probe and its nearest faces. */
  link(probe) {
    this.linked = [probe, ...probe.nearest.map(({ row }) => model.faces[row])];
    this.highlighted = new Set(this.linked);
  }

  /** Circle a face's point, until the next drawing. */
  ring(face) {
    const { context, em } = this.axes;
    if (this.#marks.some((mark) => mark.face === face && mark.pictured)) return;
    Object.assign(context, { strokeStyle: colours.ink, lineWidth: 1.5 });
    context.beginPath();
    context.arc(...this.placeOf(face), 0.65 * em, 0, 2 * Math.PI);
    context.stroke();
  }

  placeOf(face) {
    const [x, y] = this.components.map((j) => face.scores[j]);
    return [this.axes.toX(x), this.axes.toY(y)];
  }

  /** The faces in sight. */
  get shown() {
    return this.faces.filter((face) => {
      const { left, top, width, height } = this.axes.box;
      const [x, y] = this.placeOf(face);
      return x >= left && x <= left + width && y >= top && y <= top + height;
    });
  }

  /** The thumbnail under a pixel, or else the nearest point if one is near. */
  faceAt(x, y) {
    const [width, height] = this.#thumbnailSize;
    const covers = (mark) => Math.abs(mark.x - x) < width / 2 && Math.abs(mark.y - y) < height / 2;
    const covering = this.#marks.findLast((mark) => mark.pictured && covers(mark));
    if (covering) return covering.face;
    let [nearest, least] = [null, this.axes.em];
    for (const mark of this.#marks) {
      const distance = Math.hypot(mark.x - x, mark.y - y);
      if (distance <= least) [nearest, least] = [mark.face, distance];
    }
    return nearest;
  }

  draw() {
    const { axes, highlighted } = this;
    if (!this.view) return;
    const [x, y] = this.components.map((j, axis) => ({
      range: this.view[axis],
      title: `Component ${j + 1} (${percent(model.shares[j])})`,
    }));
    if (!axes.begin(x, y)) return;
    this.#marks = this.shown.map((face) => {
      const [x, y] = this.placeOf(face);
      return { face, x, y, lit: highlighted?.has(face) ?? false, pictured: false };
    });
    this.#marks.sort((a, b) => a.lit - b.lit);
    if (this.thumbnails) this.#choosePictured();

    axes.context.save();
    axes.context.beginPath();
    axes.context.rect(axes.box.left, axes.box.top, axes.box.width, axes.box.height);
    axes.context.clip();
    const [from, ...others] = this.linked.map((face) => this.placeOf(face));
    for (const to of others) axes.line([from, to], colours.accent);
    for (const mark of this.#marks) if (!mark.pictured) this.#drawPoint(mark);
    for (const mark of this.#marks) if (mark.pictured) this.#drawThumbnail(mark);
    axes.context.restore();
  }

  get #thumbnailSize() {
    const side = clamp(this.axes.width / 20, 1.9 * this.axes.em, 3 * this.axes.em);
    const longest = side * Math.min(1.8, this.magnification ** 0.3);
    const scale = longest / Math.max(model.width, model.height);
    return [model.width * scale, model.height * scale];
  }

  /** A face that would hide much of another stays a point, until zooming makes room for it. */
  #choosePictured() {
    const [width, height] = this.#thumbnailSize.map((side) => 0.85 * side);
    const placed = [];
    for (const mark of this.#marks) {
      const hides = (other) =>
        Math.abs(other.x - mark.x) < width && Math.abs(other.y - mark.y) < height;
      mark.pictured = mark.lit || !placed.some(hides);
      if (mark.pictured) placed.push(mark);
    }
  }

  #drawPoint({ face, x, y, lit }) {
    const { axes } = this;
    const crowding = clamp(
      Math.sqrt((axes.width * axes.height) / this.#marks.length) / 28,
      0.5,
      1.2,
    );
    const radius = axes.em * (lit ? 0.36 : 0.26 * crowding);
    const faded = !lit && (this.highlighted || this.thumbnails);
    axes.context.globalAlpha = faded ? 0.55 : 1;
    if (face.isProbe) {
      const r = 1.3 * radius;
      const corners = [
        [x, y - r],
        [x + r, y],
        [x, y + r],
        [x - r, y],
        [x, y - r],
      ];
      axes.line(corners, faded ? colours.edge : lit ? colours.warm : colours.muted, lit ? 2.5 : 1);
    } else {
      axes.dot(x, y, radius, faded ? colours.edge : lit ? colours.accent : colourOf(face));
    }
  }

  #drawThumbnail({ face, x, y, lit }) {
    const { context } = this.axes;
    const [width, height] = this.#thumbnailSize;
    const frame = [x - width / 2, y - height / 2, width, height];
    face.thumbnail ??= paint(element("canvas"), face.picture);
    context.globalAlpha = 1;
    context.fillStyle = colours.card;
    context.fillRect(...frame);
    context.globalAlpha = this.highlighted && !lit ? 0.3 : 1;
    context.imageSmoothingQuality = "medium";
    context.drawImage(face.thumbnail, ...frame);
    context.strokeStyle = face.isProbe ? colours.warm : lit ? colours.accent : colours.card;
    context.lineWidth = lit ? 3 : 1.5;
    context.strokeRect(...frame);
  }
}
