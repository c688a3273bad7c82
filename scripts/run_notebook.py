"""Run a notebook's cells without Jupyter, and print the value that each ends with."""

import ast
import json
import os
import sys
from pathlib import Path

os.environ["MPLBACKEND"] = "agg"
names = {}
for cell in json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["cells"]:
    if cell["cell_type"] == "code":
        *statements, last = ast.parse("".join(cell["source"])).body
        exec(compile(ast.Module(statements, []), cell["id"], "exec"), names)
        exec(compile(ast.Interactive([last]), cell["id"], "single"), names)
