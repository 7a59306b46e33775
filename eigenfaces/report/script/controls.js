// Tie lists, boxes and sliders to the state, in both directions.

/** `get` gives a control's value from the state, and `set` is called with one that was chosen. */
function bind(control, get, set) {
  const property = control.type === "checkbox" ? "checked" : "value";
  control.autocomplete = "off"; // or the browser would put old values back after a reload
  control.onchange = () => set(control[property]);
  follow(() => (control[property] = get()));
}

/** A group of radio buttons. */
function bindChoices(group, get, set) {
  for (const input of group.querySelectorAll("input")) {
    input.autocomplete = "off";
    input.onchange = () => set(input.value);
    follow(() => (input.checked = input.value === get()));
  }
}

function bindSlider(slider, get, set) {
  const propose = unlessScrolling(slider, set);
  const showValue = follow(() => (slider.value = get()));
  slider.autocomplete = "off";
  slider.oninput = () => {
    propose(slider.valueAsNumber);
    showValue();
  };
}

/** A slider for a field of the state. */
function bindField(slider, field) {
  bindSlider(
    slider,
    () => state[field],
    (value) => change({ [field]: value }, field),
  );
}

const followText = (id, get) => follow(() => (byId(id).textContent = get()));

const TAP_SLACK = 8; // pixels that a pointer may move and still have tapped

/**
 * A finger that lands on a control may only be starting to scroll. This returns a version of `set`
 * that holds a value back until the finger has moved sideways, or lifted without scrolling.
 */
function unlessScrolling(control, set) {
  let finger = null; // where it landed, for as long as it may be scrolling
  const accept = () => {
    if (finger?.value !== undefined) set(finger.value);
    finger = null;
  };
  const movement = (event) => [event.clientX - finger.x, event.clientY - finger.y].map(Math.abs);
  const listeners = {
    pointerdown(event) {
      finger = event.pointerType === "touch" ? { x: event.clientX, y: event.clientY } : null;
    },
    pointermove(event) {
      if (!finger) return;
      const [across, down] = movement(event);
      if (across > TAP_SLACK && across > down) accept();
    },
    pointerup: (event) => finger && Math.hypot(...movement(event)) <= TAP_SLACK && accept(),
    // Pointer events stop when the page begins to scroll, but touch events go on to the end.
    touchend: () => (finger = null),
    touchcancel: () => (finger = null),
  };
  for (const [type, listener] of Object.entries(listeners))
    control.addEventListener(type, listener);
  return (value) => (finger ? (finger.value = value) : set(value));
}
