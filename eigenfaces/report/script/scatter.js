// Faces on two components, as points or thumbnails.

/** The range of an axis that has room for all these faces' scores on a component (from 1). */
function rangeOf(faces, component) {
  const scores = faces.map((face) => face.scores[component - 1]);
  const [low, high] = [Math.min(...scores), Math.max(...scores)];
  const margin = 0.09 * (high - low) || 1;
  return [low - margin, high + margin];
}

/** Hues a golden angle apart, so that people listed together look least alike. */
function colourOf(face) {
  if (face.person === null) return colours().accent;
  const lightness = (colours().dark ? 0.7 : 0.56) + 0.06 * (face.person % 3);
  return `oklch(${lightness} 0.11 ${(250 + 137.508 * face.person) % 360})`;
}

/** One drawing of the plot, which can then say what is where. */
class Scatter {
  /**
   * `lit` faces send the others into the background. A `linked` face is joined to its nearest
   * faces, and a `ringed` one is circled.
   */
  constructor(
    surface,
    { faces, components, ranges, lit = [], linked, ringed, thumbnails, zoom = 1 },
  ) {
    const [x, y] = components.map((component, axis) => ({
      range: ranges[axis],
      title: `Component ${component} (${percent(model.shares[component - 1])})`,
    }));
    const axes = (this.axes = new Axes(surface, x, y));
    const { context, box, em } = axes;
    const placeOf = ({ scores }) => [
      axes.toX(scores[components[0] - 1]),
      axes.toY(scores[components[1] - 1]),
    ];

    const isLit = new Set(lit);
    this.marks = faces
      .map((face) => {
        const [x, y] = placeOf(face);
        return { face, x, y, lit: isLit.has(face), pictured: false };
      })
      .filter(({ x, y }) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom);
    const side = clamp(surface.width / 20, 1.9 * em, 3 * em) * Math.min(1.8, zoom ** 0.3);
    const scale = side / Math.max(model.width, model.height);
    this.thumbnailSize = [model.width * scale, model.height * scale];
    if (thumbnails) this.#choosePictured();
    this.marks.sort((a, b) => a.lit - b.lit || a.pictured - b.pictured); // the last lies on top

    context.save();
    context.beginPath();
    context.rect(box.left, box.top, box.width, box.height);
    context.clip();
    const drawMark = (mark) => {
      if (mark.pictured) this.#drawThumbnail(mark, lit.length > 0 && !mark.lit);
      else this.#drawPoint(mark, (lit.length > 0 || thumbnails) && !mark.lit);
    };
    this.marks.filter((mark) => !mark.lit).forEach(drawMark);
    context.globalAlpha = 1;
    for (const { face } of linked?.nearest ?? []) {
      axes.segment(placeOf(linked), placeOf(face), axes.colours.accent);
    }
    this.marks.filter((mark) => mark.lit).forEach(drawMark);
    for (const mark of this.marks) if (mark.face.id === "own") this.#drawOwn(mark);
    for (const mark of this.marks) if (mark.face === ringed) this.#drawRing(mark);
    context.restore();
  }

  /** The thumbnail under a pixel, or else the nearest point if one is near. */
  faceAt(x, y) {
    const [width, height] = this.thumbnailSize;
    const covers = (mark) => Math.abs(mark.x - x) < width / 2 && Math.abs(mark.y - y) < height / 2;
    const covering = this.marks.findLast((mark) => mark.pictured && covers(mark));
    if (covering) return covering.face;
    let [nearest, least] = [null, this.axes.em];
    for (const mark of this.marks) {
      const distance = Math.hypot(mark.x - x, mark.y - y);
      if (distance <= least) [nearest, least] = [mark.face, distance];
    }
    return nearest;
  }

  /** A face that would hide much of another stays a point, until zooming makes room for it. */
  #choosePictured() {
    const [width, height] = this.thumbnailSize.map((side) => 0.85 * side);
    const placed = [];
    for (const mark of this.marks) {
      const hides = (other) =>
        Math.abs(other.x - mark.x) < width && Math.abs(other.y - mark.y) < height;
      mark.pictured = mark.lit || mark.face.id === "own" || !placed.some(hides);
      if (mark.pictured) placed.push(mark);
    }
  }

  #drawPoint({ face, x, y, lit }, faded) {
    const { axes } = this;
    const { box, em, colours } = axes;
    const spacing = Math.sqrt((box.width * box.height) / this.marks.length) / em;
    const radius = em * (lit ? 0.36 : 0.26 * clamp(0.62 * spacing, 0.5, 1.2));
    axes.context.globalAlpha = faded ? 0.55 : 1;
    if (face.isProbe) {
      const corner = (turn) => [
        x + 1.3 * radius * Math.cos((turn * Math.PI) / 2),
        y + 1.3 * radius * Math.sin((turn * Math.PI) / 2),
      ];
      const colour = faded ? colours.edge : lit ? colours.warm : colours.muted;
      axes.line(range(6).map(corner), colour, lit ? 2.5 : 1);
    } else if (face.id !== "own") {
      axes.dot(x, y, radius, faded ? colours.edge : lit ? colours.accent : colourOf(face));
    }
  }

  #drawThumbnail({ face, x, y, lit }, faded) {
    const { context, em, colours } = this.axes;
    const [width, height] = this.thumbnailSize;
    const frame = [x - width / 2, y - height / 2, width, height];
    face.thumbnail ??= paint(element("canvas"), face.picture);
    context.globalAlpha = 1;
    context.fillStyle = colours.card;
    context.fillRect(...frame);
    context.globalAlpha = faded ? 0.3 : 1;
    context.imageSmoothingQuality = "medium";
    context.drawImage(face.thumbnail, ...frame);
    context.strokeStyle = face.nearest ? colours.warm : lit ? colours.accent : colours.card;
    context.lineWidth = em * (lit ? 0.19 : 0.09);
    context.strokeRect(...frame);
  }

  /** The reader's photo is named, so that it is easy to find among hundreds of points. */
  #drawOwn({ x, y, pictured }) {
    const { axes } = this;
    const { context, box, em, colours } = axes;
    if (!pictured) axes.dot(x, y, 0.42 * em, colours.warm);
    const offset = pictured ? this.thumbnailSize[0] / 2 + 0.3 * em : 0.9 * em;
    const [side, textAlign] = x < box.left + box.width / 2 ? [1, "left"] : [-1, "right"];
    Object.assign(context, { font: `600 ${0.8 * em}px ${FONT}`, textAlign });
    Object.assign(context, { strokeStyle: colours.card, lineWidth: 0.25 * em });
    context.strokeText("Your photo", x + side * offset, y);
    axes.text("Your photo", x + side * offset, y, textAlign, colours.warm);
  }

  #drawRing({ x, y, pictured }) {
    const { context, em, colours } = this.axes;
    const [width, height] = this.thumbnailSize.map((side) => side + 0.5 * em);
    Object.assign(context, { strokeStyle: colours.ink, lineWidth: 0.1 * em });
    context.beginPath();
    if (pictured) context.rect(x - width / 2, y - height / 2, width, height);
    else context.arc(x, y, 0.65 * em, 0, 2 * Math.PI);
    context.stroke();
  }
}

/** A probe or photo together with its nearest faces. */
const withNearest = (face) => [face, ...(face.nearest ?? []).map((each) => each.face)];
