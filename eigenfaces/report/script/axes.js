// What every plot shares: a sharp canvas, two scales, grid lines and labels.

/** Round numbers within a range: about `count` of them, and no closer than `least`. */
function ticks([low, high], count, least = 0) {
  const rough = Math.max((high - low) / count, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => 1.3 * factor * power >= rough);
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step + 1e-9) - first + 1).map((i) => (first + i) * step);
}

class Axes {
  /** `draw` is called whenever the canvas changes size or the page its colours. */
  constructor(canvas, draw) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    new ResizeObserver(() => {
      const style = getComputedStyle(document.documentElement);
      [this.em, this.font] = [parseFloat(style.fontSize), style.fontFamily];
      [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
      canvas.width = Math.round(this.width * devicePixelRatio);
      canvas.height = Math.round(this.height * devicePixelRatio);
      draw();
    }).observe(canvas);
    addEventListener("themechange", draw);
  }

  /**
   * Clear the canvas and draw the frame; false while it has no size.
   * An axis is {range, title, format, least}, where only the range is needed.
   */
  begin(x, y) {
    if (!this.width) return false;
    const { context, em } = this;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    context.font = `${0.8 * em}px ${this.font}`;
    const [left, right] = [(y.title ? 3.6 : 3.2) * em, this.width - 0.8 * em];
    const [top, bottom] = [0.7 * em, this.height - 2.6 * em];
    const [[x0, x1], [y0, y1]] = [x.range, y.range];
    Object.assign(this, {
      box: { left, top, width: right - left, height: bottom - top },
      toX: (value) => left + ((value - x0) / (x1 - x0)) * (right - left),
      toY: (value) => bottom - ((value - y0) / (y1 - y0)) * (bottom - top),
      fromX: (pixel) => x0 + ((pixel - left) / (right - left)) * (x1 - x0),
      fromY: (pixel) => y0 + ((bottom - pixel) / (bottom - top)) * (y1 - y0),
    });

    const label = (axis, value) => axis.format?.(value) ?? significant(value, 6);
    const gridColour = (value) => (value === 0 ? colours.edge : colours.line);
    for (const value of ticks(x.range, Math.max(3, (right - left) / (5 * em)), x.least)) {
      const at = Math.round(this.toX(value)) + 0.5;
      this.line(
        [
          [at, top],
          [at, bottom],
        ],
        gridColour(value),
      );
      this.text(label(x, value), at, bottom + 0.8 * em);
    }
    for (const value of ticks(y.range, Math.max(3, (bottom - top) / (3.5 * em)), y.least)) {
      const at = Math.round(this.toY(value)) + 0.5;
      this.line(
        [
          [left, at],
          [right, at],
        ],
        gridColour(value),
      );
      this.text(label(y, value), left - 0.4 * em, at, "right");
    }
    this.text(x.title, (left + right) / 2, bottom + 2 * em);
    context.save();
    context.rotate(-Math.PI / 2);
    this.text(y.title ?? "", -(top + bottom) / 2, 0.7 * em);
    context.restore();
    return true;
  }

  line(points, colour, width = 1) {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
    this.context.stroke();
  }

  dot(x, y, radius, colour) {
    this.context.fillStyle = colour;
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.context.fill();
  }

  text(text, x, y, align = "center") {
    Object.assign(this.context, {
      fillStyle: colours.muted,
      textAlign: align,
      textBaseline: "middle",
    });
    this.context.fillText(text, x, y);
  }
}
