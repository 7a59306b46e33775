"""A walk through the library, on the sample faces (AT&T Laboratories Cambridge).

Run it anywhere: it writes model.npz, eigenfaces.png, strip.png and report.html there.
"""

import eigenfaces as ef

# A folder per person. `images` is (400, 112, 92), and `labels` are the folders' names.
sample = ef.sample_folder()
faces = ef.load_faces(sample)

# Snapshot PCA works on any rows. Here it solves 400 x 400, and not 10,304 x 10,304.
pca = ef.fit_pca(faces.images.reshape(400, -1), k=50)
print(f"50 components keep {pca.variance_kept[-1]:.0%} of the variance")

# Train on five photos each of the first 20 people.
model = ef.train(faces.take(i for i in range(200) if i % 10 < 5))
probe = sample / "s7" / "9.png"

# A face is a point in face space, and the point gives the face back.
print("scores:", model.project(probe, k=3))
for step in model.reconstructions(probe, [5, 25, 99]):
    print(f"k = {step.k}: RMSE {step.rmse:.3f}")
ef.save_figure(ef.plot(model, "eigenfaces"), "eigenfaces.png")
ef.save_figure(ef.reconstruction_strip(model, probe), "strip.png")

# A known person gets a name, and a stranger none until they are enrolled.
print("known:", model.recognize(probe).label)
print("stranger:", model.recognize(sample / "s33" / "9.png").status)
model.enroll("Ada", [sample / "s33" / f"{n}.png" for n in (1, 2, 3)])
print("enrolled:", model.recognize(sample / "s33" / "9.png").label)
model.remove("Ada")
print("same person:", model.verify(probe, sample / "s7" / "1.png").same)

# One file holds everything.
model.save("model.npz")
model = ef.load_model("model.npz")
ef.write_report(model, "report.html")

# Compare methods on the same splits.
print(ef.evaluate(faces, methods=["eigenfaces", "robust"], train_per_person=2, splits=3))
