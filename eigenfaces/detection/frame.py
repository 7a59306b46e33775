"""The one frame to which every face is aligned."""

import numpy as np

FRAME_SHAPE = (100, 80)
# The (x, y) of both eyes, the tip of the nose and both corners of the mouth.
# A pose is fitted to the eyes and mouth, since the nose swings aside when the head turns.
FRAME_LANDMARKS = np.array([(24, 40), (56, 40), (40, 57.4), (26.5, 72.2), (53.5, 72.2)])
# The size of a pose is the root of its frame's area.
FRAME_SIZE: float = (FRAME_SHAPE[0] * FRAME_SHAPE[1]) ** 0.5
# The face itself, from cheek to cheek and from forehead to chin, as shares of that size.
FACE_WIDTH, FACE_HEIGHT = 68.6 / FRAME_SIZE, 91 / FRAME_SIZE
