// Mouse, touch and keys for a plot that can be zoomed and panned.

const TAP_SLACK = 5; // pixels that a pointer may move and still have clicked

/** `on` has hover(x, y), leave(), tap(x, y), moved() and keys, a table of further actions. */
function addGestures(canvas, plot, on) {
  const pointers = new Map();
  let travelled = 0;

  const centreAndSpread = () => {
    const [[ax, ay], [bx, by] = [ax, ay]] = pointers.values();
    return [(ax + bx) / 2, (ay + by) / 2, Math.hypot(ax - bx, ay - by)];
  };

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  };
  canvas.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return on.hover(event.offsetX, event.offsetY);
    const [oldX, oldY, oldSpread] = centreAndSpread();
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    const [x, y, spread] = centreAndSpread();
    travelled += Math.hypot(x - oldX, y - oldY);
    if (travelled <= TAP_SLACK) return;
    plot.pan(x - oldX, y - oldY);
    if (oldSpread && spread) plot.zoom(spread / oldSpread, x, y);
    on.moved();
  };
  canvas.onpointerup = (event) => {
    const wasDown = pointers.delete(event.pointerId);
    if (wasDown && travelled <= TAP_SLACK) on.tap(event.offsetX, event.offsetY);
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  // A finger leaves as soon as it has tapped, and what it tapped should stay in sight.
  canvas.onpointerleave = (event) => event.pointerType !== "touch" && on.leave();
  canvas.onblur = on.leave;

  // A reader scrolling past must not get caught in the plot.
  let passingUntil = 0;
  addEventListener("wheel", (event) => {
    if (!event.defaultPrevented) passingUntil = event.timeStamp + 300;
  });
  canvas.onwheel = (event) => {
    const passing = event.timeStamp < passingUntil || (event.deltaY > 0 && !plot.isZoomed);
    if (passing && !event.ctrlKey) return;
    event.preventDefault();
    // A pinch on a touchpad comes as small steps with the Ctrl key.
    const amount = clamp(event.deltaY * (event.ctrlKey ? 0.01 : 0.003), -0.4, 0.4);
    plot.zoom(Math.exp(-amount), event.offsetX, event.offsetY);
    on.moved();
  };

  const moves = {
    arrowleft: () => plot.pan(40, 0),
    arrowright: () => plot.pan(-40, 0),
    arrowup: () => plot.pan(0, 40),
    arrowdown: () => plot.pan(0, -40),
    "+": () => plot.zoom(1.5),
    "=": () => plot.zoom(1.5),
    "-": () => plot.zoom(1 / 1.5),
    0: () => plot.fit(),
  };
  canvas.onkeydown = (event) => {
    const key = event.key.toLowerCase();
    const action = moves[key] ?? on.keys[key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    if (key in moves) on.moved();
  };
}
