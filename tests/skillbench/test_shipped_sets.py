"""The direction sets that come with the package."""

import hashlib
from pathlib import Path

import pytest

from skillbench import DirectionSet, InputError
from skillbench.defaults import DEFAULT_MODEL, SHIPPED_DIRECTIONS, TRAINED_DIRECTIONS
from skillbench.exchange import open_directions
from skillbench.extraction.corpus import digest
from skillbench.extraction.datasets import find_datasets
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.math import ATOMIC, SKILLS, items
from skillbench.tasks.math.prompts import extraction_text
from skillbench.tasks.math.suite import MATH
from skillbench.training.examples import Material
from skillbench.training.recipe import RECIPES, Recipe

ENTRY = Path(__file__).parents[2] / "leaderboard" / "submissions" / "deep-360m"


def test_the_default_set_was_made_from_todays_training_texts():
    shipped = DirectionSet.load(SHIPPED_DIRECTIONS)
    limit = shipped.metadata.method_settings["limit"]
    assert (shipped.metadata.model, shipped.metadata.method) == (DEFAULT_MODEL, "pca")
    assert set(shipped) - set(DIRECTIONS) == set(SKILLS)
    texts = {skill: [*map(extraction_text, items(skill, "train", limit=limit))] for skill in SKILLS}
    assert shipped.metadata.data.sha256 == digest(texts)
    for addition in shipped.metadata.added or []:
        limit = addition.method_settings["limit"]
        (code,) = find_datasets("code", addition.directions, limit=limit)
        assert addition.data.sha256 == digest(code.groups)


def test_a_file_from_before_additions_and_steering_layers_keeps_its_hash():
    on_disk = hashlib.sha256(SHIPPED_DIRECTIONS.read_bytes()).hexdigest()
    assert DirectionSet.load(SHIPPED_DIRECTIONS).sha256 == on_disk


def test_the_trained_set_is_the_one_on_the_board():
    assert TRAINED_DIRECTIONS.read_bytes() == (ENTRY / "directions.safetensors").read_bytes()


def test_the_trained_set_was_made_by_todays_recipe_from_todays_items():
    trained, recipe = open_directions("trained"), Recipe(**RECIPES["deep"])
    assert (trained.metadata.model, set(trained)) == (DEFAULT_MODEL, set(ATOMIC))
    assert recipe.recorded().items() <= trained.metadata.method_settings.items()
    examples = Material.of_suite(MATH, ATOMIC, recipe.limit).groups
    assert trained.metadata.data.sha256 == digest(examples)


@pytest.mark.parametrize("name", ["default", "trained"])
def test_no_set_ships_for_another_model(name):
    with pytest.raises(InputError, match="no directions ship for gpt2"):
        open_directions(name, "gpt2")


def test_a_users_file_named_trained_comes_first(tmp_path, monkeypatch, directions):
    monkeypatch.chdir(tmp_path)
    directions.save("trained")
    assert open_directions("trained", "gpt2").sha256 == directions.sha256
    Path("trained").unlink()
    assert open_directions("trained").sha256 == DirectionSet.load(TRAINED_DIRECTIONS).sha256
