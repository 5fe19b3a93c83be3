"""Write the scores that a stored model gives to a few synthetic pieces, for compare.py."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from smlentf import load_model
from smlentf.library.collections.synthesis import write_demo

model = load_model(Path(__file__).parents[1] / "stored/v2/cortical.smlentf")
with TemporaryDirectory() as scratch:
    write_demo(Path(scratch), seed=1, count=3)
    scores = {
        f"{path.name}: {tag.name}": tag.score
        for path in Path(scratch).rglob("*.wav")
        for tag in model.tag(path, top="all")
    }
Path(sys.argv[1]).write_text(json.dumps(scores))
