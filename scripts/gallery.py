"""Prints docs/gallery.md: `python scripts/gallery.py > docs/gallery.md`."""

from skillbench.tasks.math import ATOMIC, COMPOSITE, items

print("# Gallery\n\nThe first training item of each skill, as `scripts/gallery.py` prints it.\n")
print("## Atomic skills\n\n| Skill | Question | Answer |\n|---|---|---|")
for skill in ATOMIC:
    (item,) = items(skill, "train", limit=1)
    print(f"| `{skill}` | `{item.question}` | `{item.answer}` |")
print("\n## Composite skills")
for skill in COMPOSITE:
    (item,) = items(skill, "train", limit=1)
    print(f"\n### `{skill}`\n\n```text\n{item.question}\n\n{item.derivation}\n```")
