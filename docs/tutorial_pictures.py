"""Run the code of tutorial.md, and put small copies of its pictures into images/tutorial/."""

import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

docs = Path(__file__).resolve().parent
blocks = re.findall(r"```python\n(.*?)```", (docs / "tutorial.md").read_text("utf-8"), re.DOTALL)
with TemporaryDirectory() as folder, chdir(folder):
    exec("\n".join(blocks), {})
    for path in Path().glob("*.png"):
        with Image.open(path) as full:
            picture = full.convert("RGB")
        picture.thumbnail((900, 520), Image.Resampling.LANCZOS)
        picture.quantize(40, Image.Quantize.MAXCOVERAGE).save(
            docs / "images" / "tutorial" / path.name, optimize=True
        )
