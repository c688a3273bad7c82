"""Prints docs/gallery.md: `python scripts/gallery.py > docs/gallery.md`."""

from skillbench.tasks.math import ATOMIC, COMPOSITE, SKILLS, items

print("# Gallery\n\nThe first training item of each skill, as `scripts/gallery.py` prints it.\n")
print("## Atomic skills\n\n| Skill | Question | Answer |\n|---|---|---|")
for skill in ATOMIC:
    (item,) = items(skill, "train", limit=1)
    print(f"| `{skill}` | `{item.question}` | `{item.answer}` |")
print("\n## Composite skills")
for skill in COMPOSITE:
    (item,) = items(skill, "train", limit=1)
    print(f"\n### `{skill}`\n\n```text\n{item.question}\n\n{item.derivation}\n```")
print("\n## Further test sets\n\nThe first item of each.\n")
print("| Skill | `test` | `reworded` | `harder` |\n|---|---|---|---|")
for skill in SKILLS:
    firsts = (items(skill, split, limit=1) for split in ("test", "reworded", "harder"))
    questions = (f"`{first[0].question}`" if first else "none" for first in firsts)
    print(f"| `{skill}` | {' | '.join(questions)} |")
