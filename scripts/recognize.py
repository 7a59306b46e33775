"""Recognise faces, step by step: flatten, project, find the nearest neighbour.

python scripts/recognize.py                               # on the sample faces
python scripts/recognize.py model.npz photo.jpg more-photos/
"""

import argparse

import numpy as np

import eigenfaces as ef

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("model", nargs="?", help="a model file; the default learns the sample")
parser.add_argument("images", nargs="*", default=[ef.sample_folder() / "s7" / "8.png"])
parser.add_argument("--threshold", type=float, help="a distance in place of the model's own")
parser.add_argument("--closed-set", action="store_true", help="always name the nearest person")
arguments = parser.parse_args()

# 1. Load the eigenfaces, or learn them from half of the sample faces.
if arguments.model:
    model = ef.load_model(arguments.model)
else:
    model = ef.train(ef.load_faces(ef.sample_folder()).take(range(0, 400, 2)), method="eigenfaces")
mean, U = model.eigenfaces.mean, model.eigenfaces.components
print("eigenfaces ", U.shape, "= (k, d)")

# 2. Flatten the known faces and project them. Their scores are the gallery.
gallery = (model.rows(model.images) - mean) @ U.T
print("gallery    ", gallery.shape, "= (n, k)")

# The model's own answers, to compare with. Each also holds the face that it cut from its image.
options = {"threshold": arguments.threshold, "closed_set": arguments.closed_set}
for answer in model.recognize_many(arguments.images, **options):
    print(f"{answer.image}: {answer.label or answer.error or answer.status}, says {model.method}")
    if answer.crop is None:
        continue

    # 3. Flatten and project the probe in the same way.
    y = U @ (model.rows(answer.crop) - mean)

    # 4. Nearest neighbour: the known face whose scores are closest gives the name. A model also
    #    answers "unknown" if even that face is farther away than its threshold.
    distances = np.linalg.norm(gallery - y, axis=1)
    nearest = distances.argmin()
    print(f"  scores {y.shape}, distances {distances.shape}")
    print(f"  nearest in face space: {model.labels[nearest]}, distance {distances[nearest]:.4g}")
