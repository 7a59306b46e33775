"""Rebuild a face from k eigenfaces, step by step: flatten, project, reconstruct.

python scripts/reconstruct.py                             # on the sample faces
python scripts/reconstruct.py model.npz face.jpg -k 5,25,100 -o strip.png
"""

import argparse

import numpy as np

import eigenfaces as ef


def counts_or_shares(text):
    return [float(part) if "." in part else int(part) for part in text.split(",")]


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("model", nargs="?", help="a model file; the default learns the sample")
parser.add_argument("image", nargs="?", default=ef.sample_folder() / "s7" / "2.png")
parser.add_argument("-k", type=counts_or_shares, default=[5, 25, 100], help="such as 5,25,0.95")
parser.add_argument("-o", "--output", default="reconstruction.png", help="the figure to write")
arguments = parser.parse_args()

# 1. Load the eigenfaces, or learn them from half of the sample faces.
if arguments.model:
    model = ef.load_model(arguments.model)
else:
    model = ef.train(ef.load_faces(ef.sample_folder()).take(range(0, 400, 2)), method="eigenfaces")
print("eigenfaces ", model.eigenfaces.components.shape, "= (k, d)")

# 2. Flatten: the face is cropped and scaled as the training faces were, and becomes one row.
x = model.rows(model.crop(arguments.image))
print("face       ", x.shape, "= (d,)")

for k in arguments.k:
    pca = model.eigenfaces.first(k)
    mean, U = pca.mean, pca.components

    # 3. Project: the scores are the face's coordinates along the first k eigenfaces.
    y = U @ (x - mean)

    # 4. Reconstruct: start from the mean face, and add each eigenface times its score.
    rebuilt = mean + U.T @ y
    rmse = np.sqrt(np.mean((x - rebuilt) ** 2))
    print(f"k = {pca.k}  scores {y.shape}  rebuilt {rebuilt.shape}  RMSE {rmse:.4f}")

ef.save_figure(ef.reconstruction_strip(model, arguments.image, arguments.k), arguments.output)
print("Wrote", arguments.output)
