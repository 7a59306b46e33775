// What the state says about faces, for all the sections that show one.

/** The face with an id. There is none for "own" while the page has no photo. */
function faceWithId(id) {
  if (id === "own") return ownFace();
  return id === "mean" ? meanFace : facesById.get(id);
}

/** The face that a field of the state names. */
const faceIn = (field) => faceWithId(state[field]) ?? faceWithId(FIELDS[field].initial);

/** The share of a face's variance, its squared distance from the mean face, that k weights keep. */
function varianceKept({ scores, variance }, k) {
  return variance
    ? Math.min(1, sum(scores.subarray(0, k).map((score) => score ** 2)) / variance)
    : 1;
}

/** Why a face that the model has not seen comes out blurred. There is no note for other faces. */
function unseenNote(face) {
  if (!face.unseen) return "";
  return (
    `${titleOf(face)} is new to the model. The eigenfaces come from other pictures, so all ` +
    `${model.k} here keep only ${percent(varianceKept(face, model.k))} of its variance, ` +
    "and it comes out blurred."
  );
}

const RANKS = ["1st", "2nd", "3rd"];

/** Pictures of the faces nearest to a probe or photo. Empty ones keep the room for the rest. */
function nearestFigures(nearest) {
  return RANKS.map((rank, i) => {
    if (!nearest[i]) {
      const empty = figure(paintNothing(element("canvas")), "", "", "");
      return Object.assign(empty, { className: "picture blank" });
    }
    const { face, distance } = nearest[i];
    return figure(
      paint(element("canvas"), face.picture),
      face.name ? nameText(face.name, 22) : "no name",
      pathText(fileOf(face), 12),
      `${rank}: ${distanceText(distance)}`,
    );
  });
}

const distanceText = (distance) => distance.toPrecision(distance < 1000 ? 3 : 6);
