import hashlib
import json
from collections import Counter

import pytest

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.labelled import read_labelled
from skillbench.tasks.maze import CLASSES, FIRST_SEED, SIZES, trajectories

STEPS = {"N": (0, 1), "E": (1, 0), "S": (0, -1), "W": (-1, 0)}


@pytest.fixture(scope="module")
def splits():
    return {split: trajectories(split, limit=60) for split in SIZES}


def test_the_trajectories_are_pinned(splits):
    rows = [t.as_dict() for split in splits.values() for t in split]
    assert hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16] == "b1f144cba6e552fa"


def test_a_walk_keeps_to_the_path_of_one_maze_and_ends_at_a_fork(splits):
    for trajectory in splits["train"]:
        (x, y), tiles, landed, messages = (0, 0), {(0, 0): "path"}, [], trajectory.messages
        assert [m.role for m in messages] == ["user", "assistant"] * trajectory.steps
        for user, assistant in zip(messages[::2], messages[1::2], strict=True):
            view = dict(part.split() for part in user.content.splitlines()[-1].split(", "))
            known = set(tiles)
            for move, (dx, dy) in STEPS.items():
                assert tiles.setdefault((x + dx, y + dy), view[move]) == view[move]
            dx, dy = STEPS[assistant.content]
            x, y = x + dx, y + dy
            landed.append(tiles[x, y])
        assert landed == ["path"] * (trajectory.steps - 1) + [trajectory.label]
        assert set(CLASSES) <= set(view.values())
        assert (x, y) not in known


def test_every_leading_slice_is_balanced(splits):
    for limit in range(1, 61):
        leading = splits["train"][: 3 * limit]
        shapes = [[(t.steps, t.messages[-1]) for t in leading if t.label == c] for c in CLASSES]
        assert shapes[0] == shapes[1] == shapes[2]
        lengths, moves = zip(*shapes[0], strict=True)
        assert max(Counter(moves).values()) == -(-limit // 4)
        assert max(Counter(lengths).values()) == -(-limit // 15)
        assert abs(sum(lengths) - 8 * limit) <= 7
    assert len(set(shapes[0])) == 60
    assert trajectories("train", limit=7) == splits["train"][:21]


def test_each_maze_is_new_and_no_two_splits_share_a_view(splits):
    seeds = [t.seed for t in splits["train"]]
    assert seeds == sorted(set(seeds))
    assert seeds[0] >= FIRST_SEED
    views = [{t.messages[::2] for t in split} for split in splits.values()]
    assert len(set.union(*views)) == sum(map(len, views))


def test_its_rows_are_a_labelled_file(splits, tmp_path):
    (path := tmp_path / "maze.jsonl").write_text(
        "\n".join(json.dumps(t.as_dict()) for t in splits["train"])
    )
    gold = [t.messages for t in splits["train"] if t.label == "gold"]
    assert read_labelled(path)["train"]["gold"] == gold


def test_an_unknown_split():
    with pytest.raises(InputError, match="unknown split"):
        trajectories("dev")
