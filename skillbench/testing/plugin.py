"""The options and fixtures. Whatever is slow to import waits until a test asks for a fixture."""

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from skillbench.defaults import DEFAULT_MODEL
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import check_writable, response_cache
from skillbench.testing.summary import Summary

if TYPE_CHECKING:
    from skillbench.testing.fixture import SkillBench
    from skillbench.testing.session import Session


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("skillbench", "regression tests for steering methods").addoption
    for name, default, meaning in (
        ("model", DEFAULT_MODEL, "A Hub name or a local folder."),
        ("revision", "main", "The model's branch, tag or commit on the Hub."),
        ("dtype", "float32", "Only float32 gives the same tokens in every batch."),
        ("device", "auto", "cpu, cuda, cuda:N, mps, or auto: the best that is there."),
    ):
        text = f"{meaning} Default: {default}."
        add(f"--skillbench-{name}", default=default, metavar=name.upper(), help=text)
    add("--skillbench-save", action="store_true", help="Write the baselines anew.")
    add("--skillbench-no-cache", action="store_true", help="Reuse no earlier response.")
    add("--skillbench-markdown", metavar="FILE", help="Write the table of scores as Markdown.")


def pytest_configure(config: pytest.Config) -> None:
    markdown = None
    if (name := config.getoption("skillbench_markdown")) and not hasattr(config, "workerinput"):
        markdown = config.invocation_params.dir / Path(name).expanduser()
        try:
            check_writable(markdown)
        except InputError as error:
            raise pytest.UsageError(error) from None
    config.pluginmanager.register(Summary(markdown))


@pytest.fixture(scope="session")
def skillbench_session(pytestconfig: pytest.Config) -> "Session":
    """The model, tokenizer, engine and items of `skillbench`, for fixtures of a wider scope."""
    from skillbench.models.spec import ModelSpec
    from skillbench.testing.session import Session

    option = pytestconfig.option
    spec = ModelSpec(
        option.skillbench_model,
        option.skillbench_revision,
        option.skillbench_dtype,
        option.skillbench_device,
    )
    return Session(spec, None if option.skillbench_no_cache else response_cache())


@pytest.fixture
def skillbench(request: pytest.FixtureRequest, skillbench_session: "Session") -> "SkillBench":
    """Evaluates a steering method, for comparison with controls and with a saved baseline."""
    from skillbench.testing.fixture import SkillBench
    from skillbench.testing.journal import Journal

    return SkillBench(skillbench_session, Journal(request.node))
