// Choosing a face: from a list of names, or from a gallery of pictures.

/** A grid of faces with one tab stop and arrow keys. Pictures are painted as they come in sight. */
class Gallery {
  #buttons = new Map();

  constructor(grid, faces, caption, onChoose) {
    const pictures = new Map();
    const watcher = new IntersectionObserver(
      (entries) => {
        for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
          paint(target, pictures.get(target));
          watcher.unobserve(target);
        }
      },
      { root: grid, rootMargin: "200px" },
    );
    for (const face of faces) {
      const canvas = element("canvas", { width: 1, height: 1 });
      const properties = { title: titleOf(face), tabIndex: -1, onclick: () => onChoose(face) };
      const button = element("button", properties, canvas, element("span", {}, caption(face)));
      this.#buttons.set(face, grid.appendChild(button));
      pictures.set(canvas, face.picture);
      if (face.picture) watcher.observe(canvas);
    }
    grid.onkeydown = (event) => this.#move(grid, event);
  }

  button(face) {
    return this.#buttons.get(face);
  }

  mark(chosen) {
    for (const [face, button] of this.#buttons) {
      button.ariaCurrent = face === chosen;
      button.tabIndex = face === chosen ? 0 : -1;
    }
  }

  #move(grid, event) {
    const shown = [...grid.children].filter((button) => !button.hidden);
    const row = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const ends = { Home: -Infinity, End: Infinity };
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row, ...ends }[
      event.key
    ];
    if (!step) return;
    event.preventDefault();
    shown[clamp(shown.indexOf(event.target) + step, 0, shown.length - 1)].focus();
  }
}

/** The dialog that all pickers share. It is filled when first opened. */
const chooser = {
  open(current, onChoose) {
    const dialog = byId("chooser");
    const caption = (face) => (face.isProbe ? "◇ " : "") + (face.name ?? face.image);
    this.onChoose = onChoose;
    this.gallery ??= new Gallery(dialog.querySelector(".gallery"), model.all, caption, (face) => {
      dialog.close();
      this.onChoose(face);
    });
    this.gallery.mark(current);
    dialog.onclick = (event) => event.target === dialog && dialog.close();
    dialog.showModal();
    this.gallery.button(current).focus();
  },
};

class Picker {
  /** With `withMean`, the mean face is on offer too, as the row -1. */
  constructor(id, onChange, withMean = false) {
    this.select = byId(id);
    this.button = this.select.closest(".picker").querySelector("button");
    this.onChange = onChange;
    const group = (label, faces) =>
      element("optgroup", { label }, ...faces.map((face) => new Option(titleOf(face), face.row)));
    const probes = model.all.filter((face) => face.isProbe);
    if (withMean) this.select.append(new Option("The mean face", -1));
    this.select.append(group("Training faces", model.faces));
    if (probes.length) this.select.append(group("Probes", probes));
    this.select.onchange = () => this.choose(this.face);
    this.button.onclick = () =>
      chooser.open(model.all[Math.max(0, this.face.row)], (face) => this.choose(face));
  }

  get face() {
    const mean = { row: -1, picture: model.mean, scores: new Float32Array(model.k) };
    return model.all[this.select.value] ?? mean;
  }

  choose(face) {
    this.select.value = face.row;
    paint(this.button.firstElementChild, face.picture);
    this.onChange();
  }
}
