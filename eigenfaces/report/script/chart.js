// A curve of something against k, with one k marked.

class Curve {
  /** `firstK` is the k of the first value, and `y` the upright axis without its range. */
  constructor(canvas, firstK, title, y = {}) {
    Object.assign(this, { firstK, title, y });
    this.axes = new Axes(canvas, () => this.#draw());
  }

  show(values, yRange, k) {
    Object.assign(this, { values, yRange, k, lastK: this.firstK + values.length - 1 });
    this.#draw();
  }

  /** The k under a pointer. */
  at(event) {
    return clamp(Math.round(this.axes.fromX(event.offsetX)), this.firstK, this.lastK);
  }

  #draw() {
    const { axes } = this;
    const x = { range: [0, this.lastK], title: this.title, least: 1 };
    if (!axes.begin(x, { ...this.y, range: this.yRange })) return;
    const points = Array.from(this.values, (v, i) => [axes.toX(this.firstK + i), axes.toY(v)]);
    const marked = this.k - this.firstK;
    const [markX, markY] = points[marked];
    axes.line(points, colours.edge, 2);
    axes.line(points.slice(0, marked + 1), colours.accent, 2.5);
    axes.line(
      [
        [markX, markY],
        [markX, axes.box.top + axes.box.height],
      ],
      colours.accent,
    );
    axes.dot(markX, markY, 0.3 * axes.em, colours.accent);
  }
}
