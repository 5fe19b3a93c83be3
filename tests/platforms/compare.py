"""Fail unless two files of scores agree to 1e-5."""

import json
import sys
from pathlib import Path

one, other = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
assert one.keys() == other.keys() and len(one) > 10
largest = max(abs(one[key] - other[key]) for key in one)
print(f"The {len(one)} scores differ by at most {largest:.1e}.")
assert largest <= 1e-5
