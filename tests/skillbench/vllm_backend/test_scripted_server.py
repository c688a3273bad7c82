"""The vLLM back end against a scripted server, with the engine as the reference."""

import json
import shutil
import threading
from dataclasses import replace

import pytest
import torch

from skillbench import DirectionSet, Engine, InputError, Request, Settings, Steering
from skillbench.cli import main
from skillbench.engine import Cache, Continuation, Sampling, open_engine
from skillbench.engine.backend import in_order
from skillbench.engine.loops import LoopDetector
from skillbench.engine.vllm.backend import _LOOPS, VllmBackend
from skillbench.interventions.steering import intervention_of
from skillbench.leaderboard.runs.lm_eval_output import open_run
from skillbench.leaderboard.runs.records import weights_differ
from skillbench.models.spec import ModelSpec
from skillbench.tasks.protocols import PROTOCOLS

pytestmark = pytest.mark.filterwarnings("ignore:`past_key_values` is deprecated")

PROMPT = (5, 60, 17, 90, 33, 120, 8)


@pytest.fixture(scope="module")
def local(model_folder):
    return Engine(*ModelSpec(model_folder, dtype="float32").load(), progress=False)


@pytest.fixture
def connect(server, model_folder):
    def opened(name=model_folder, batch_size=None, **spec):
        return VllmBackend(
            ModelSpec(name, **spec), server.url, batch_size=batch_size, progress=False
        )

    return opened


@pytest.fixture(scope="module")
def arms(directions):
    settings = [
        Settings(alpha=20),
        Settings(alpha=20, positions="all"),
        Settings(alpha=20, layers="0-1"),
        Settings(alpha=20, layers="all", operation="clamp"),
    ]
    return [None, *(intervention_of(directions["a"], each) for each in settings)]


@pytest.fixture(scope="module")
def requests(arms):
    return [Request(PROMPT, arm, 6) for arm in arms]


@pytest.fixture(scope="module")
def retrained(model_folder, tiny):
    """Gives the served folder's name other weights, in one value."""

    def restart(server):
        server.load(model_folder)
        server.model.model.layers[2].mlp.up_proj.weight.data[3, 4] += 0.01

    return restart


def test_each_request_has_its_own_edit_and_positions(connect, local, requests):
    wanted = local.generate(requests)
    assert len(set(wanted)) == len(wanted)
    assert connect().generate(requests) == wanted


def test_likelihoods_and_states_are_the_engines(connect, local, arms):
    remote, greedy = connect(), local.generate([Request(PROMPT, arms[1], 3)])[0].tokens
    asked = [Continuation(PROMPT, tokens, arm) for arm in arms for tokens in (greedy, ())]
    ours, theirs = local.score(asked), remote.score(asked)
    assert [each.greedy for each in theirs] == [each.greedy for each in ours]
    assert (ours[0].greedy, ours[2].greedy) == (False, True)
    assert [each.logprob for each in theirs] == pytest.approx([e.logprob for e in ours], abs=1e-3)
    states = (in_order(each.stream_states([PROMPT, PROMPT[:1]])) for each in (remote, local))
    torch.testing.assert_close(*states, atol=1e-3, rtol=1e-4)


def test_responses_end_where_the_engine_ends_them(connect, local):
    def forcing(token):
        offsets = torch.zeros(4, 32)
        offsets[-1] = 1e4 * local.model.lm_head.weight[token].detach()
        return Steering(offsets)

    plain = Request(PROMPT, None, 12)
    letters = [c for c in local.generate([plain])[0].text if c.isascii()]
    requests = [
        plain,
        replace(plain, until=letters[1]),
        replace(plain, until=(*["unsaid", "words", "stop", "nothing"], letters[1])),
        replace(plain, until=letters[0], think_end=letters[1]),
        replace(plain, steering=forcing(0)),
        Request(PROMPT, forcing(70), 70, stop_loops=True),
    ]
    wanted = local.generate(requests)
    assert [wanted[n].ending for n in (0, 1, 4, 5)] == ["length", "stop", "stop", "looped"]
    assert connect().generate(requests) == wanted


@pytest.mark.parametrize("period", range(_LOOPS["min_pattern_size"], 60))
def test_what_the_server_takes_for_a_loop_is_one(period):
    tokens = list(range(period)) * _LOOPS["min_count"]
    assert any(map(LoopDetector().add, tokens))


def test_a_response_that_the_server_cuts_short_goes_on_under_its_steering(
    server, connect, local, requests
):
    server.most_tokens = 4
    assert connect().generate(requests) == local.generate(requests)


def test_a_recomputed_request_is_steered_at_the_same_positions(server, connect, local, requests):
    server.preempts_at = 2
    assert connect().generate(requests) == local.generate(requests)


def test_no_steering_reaches_base_through_the_prefix_cache(server, connect, local, requests):
    remote, base = connect(), local.generate(requests[:1])
    remote.generate(requests[2:3])
    assert remote.generate(requests[:1]) == base
    steered, plain = server.generated
    server.answer("/v1/completions", steered | {"cache_salt": plain["cache_salt"]}, None)
    assert remote.generate(requests[:1]) != base  # so the salts were what kept them apart
    assert connect().generate(requests[:1]) == base


def test_sampling_is_seeded_and_leaves_nothing_to_the_servers_defaults(server, connect):
    remote = connect(batch_size=1)
    rules = [None, *(Sampling(0.7, top_k=20, seed=seed) for seed in (1, 2)), Sampling(1, top_p=0)]
    for _ in range(2):
        remote.generate([Request(PROMPT, None, 1, sampling=rule) for rule in rules])
    greedy, first, second, narrowest = server.generated[:4]
    assert server.generated[4:] == server.generated[:4]
    assert (greedy["temperature"], greedy["repetition_penalty"]) == (0, 1)
    assert (first["temperature"], first["top_k"], first["top_p"]) == (0.7, 20, 1)
    assert first["seed"] != second["seed"]
    assert (narrowest["top_p"], narrowest["top_k"]) == (1, 1)


def test_equal_requests_are_sent_once(server, connect, requests):
    first, second = connect().generate([requests[1], requests[1]])
    assert (first, len(server.generated)) == (second, 1)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"plugin": False}, "install vllm-lens"),
        ({"standing_hooks": True}, "registered for every request"),
        ({"misreads": True}, "misreads the blocks of qwen3"),
        ({"key": "secret"}, "VLLM_API_KEY"),
    ],
)
def test_a_server_that_cannot_steer_is_refused_on_opening(server, connect, fault, message):
    vars(server).update(fault)
    with pytest.raises(InputError, match=message):
        connect()


def test_the_api_key_is_sent(server, connect, monkeypatch):
    monkeypatch.setenv("VLLM_API_KEY", "secret")
    server.key = "secret"
    assert connect().description.path == "vllm"


@pytest.mark.parametrize(
    ("served", "message"),
    [
        ({"model": "other/model"}, "holds other/model, not"),
        ({"dtype": torch.bfloat16}, "computes in bfloat16"),
        ({"get_total_num_hidden_layers": lambda: 5}, "holds 5 blocks of width 32"),
    ],
)
def test_another_model_is_refused_on_opening(server, connect, model_folder, served, message):
    server.load(model_folder, **served)
    with pytest.raises(InputError, match=message):
        connect(dtype="float32")


def test_a_hub_model_is_told_by_its_commit(server, connect, model_folder, tmp_path, monkeypatch):
    commit, cached = "a" * 40, tmp_path / "models--lab--tiny"
    shutil.copytree(model_folder, cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for served in ({"model": "lab/tiny", "revision": commit}, {}):
        server.load(str(cached / "snapshots" / commit), **served)
        assert connect("lab/tiny").description.name == "lab/tiny"
    server.load(model_folder, model="lab/tiny", revision="b" * 40)
    with pytest.raises(InputError, match=f"revision {'b' * 40} of lab/tiny, not {commit}"):
        connect("lab/tiny")


@pytest.mark.parametrize(("block", "start"), [(2, 0), (3, 6), (2, 11)])
def test_an_edit_that_missed_one_pass_is_an_error(server, connect, requests, block, start):
    remote = connect()
    server.skips = lambda *place: "model" in server.bodies[-1] and place == (block, start)
    with pytest.raises(InputError, match=f"skipped the hook for some tokens at blocks {block},"):
        remote.generate(requests[2:3])


def test_a_failed_hook_is_an_error(connect, requests, monkeypatch):
    program = [("aten.no_such_operator", (), {}, [])], {}, "state"
    monkeypatch.setattr("skillbench.engine.vllm.backend.programs_of", lambda *_: {2: program})
    with pytest.raises(InputError, match=r"hook failed .*no_such_operator"):
        connect().generate(requests[1:2])


def test_states_that_overflow_are_an_error(connect):
    with pytest.raises(InputError, match="not finite in float32"):
        connect().generate([Request(PROMPT, Steering(torch.full((4, 32), 3e38)), 2)])


def test_dropped_connections_and_a_restart_lose_nothing(
    server, connect, local, requests, model_folder
):
    server.mishaps = ["drop", None, 503, lambda: server.load(model_folder), 500]
    assert connect().generate(requests) == local.generate(requests)
    assert len(server.generated) == len(requests) + 4


def test_a_server_that_is_away_is_waited_for(server, connect, local, requests, caplog):
    remote, answer, refusals = connect(), server.answer, [None, (503, {}), None]
    server.answer = lambda *request: refusals.pop() if refusals else answer(*request)
    assert remote.generate(requests) == local.generate(requests)
    assert caplog.text.count("waiting for it") == 1


def test_a_server_that_stays_away_costs_only_what_was_unfinished(
    server, connect, local, requests, tmp_path, monkeypatch
):
    monkeypatch.setattr("skillbench.engine.vllm.server.PATIENCE", 0.05)
    cache = Cache(connect(batch_size=1), tmp_path / "cache")
    server.mishaps = [None, None, server.stop]
    with pytest.raises(InputError, match=r"cannot reach .* run the same command again"):
        list(cache.stream_responses(requests))
    assert [request in cache for request in requests] == [True, True, False, False, False]


def test_requests_stop_waiting_for_the_server_once_their_stream_is_left(server, connect, requests):
    remote, before = connect(batch_size=1), set(threading.enumerate())
    server.mishaps = [None, server.stop]
    stream = remote.stream_responses(requests)
    next(stream)
    workers = [t for t in set(threading.enumerate()) - before if "(worker)" in t.name]
    stream.close()
    for worker in workers:
        worker.join(60)
    assert workers
    assert not any(worker.is_alive() for worker in workers)


def test_a_request_that_always_fails_is_given_up(server, connect, requests):
    server.mishaps = [500] * 20
    with pytest.raises(InputError, match=r"500 .*the engine is dead"):
        connect().generate(requests[:1])
    assert server.mishaps


def test_a_restart_with_other_weights_is_refused(server, connect, requests, retrained):
    remote = connect(batch_size=1)
    server.mishaps = [lambda: retrained(server)]
    with pytest.raises(InputError, match="came back with other weights"):
        remote.generate(requests[:1])
    assert len(server.generated) == 1


def test_so_is_one_between_two_streams(server, connect, requests, retrained):
    remote = connect()
    retrained(server)
    with pytest.raises(InputError, match="came back with other weights"):
        remote.generate(requests)
    assert not server.generated


def test_the_fingerprint_follows_what_the_server_holds(
    server, connect, local, model_folder, retrained
):
    first = connect().fingerprint
    server.load(model_folder, max_model_len=100)
    assert connect().fingerprint == first != local.fingerprint
    assert not weights_differ(first, local.fingerprint)
    server.worker.cache_config.cache_dtype = "fp8"
    assert weights_differ(connect().fingerprint, first)
    retrained(server)
    assert weights_differ(connect().fingerprint, first)


def test_what_does_not_fit_is_refused_before_any_request(server, connect, model_folder, requests):
    server.load(model_folder, max_model_len=100)
    remote, narrow = connect(), Steering(torch.ones(4, 8))
    for request, message in [
        (Request(PROMPT, None, 94), "101 tokens, .* has 100; .* --max-model-len"),
        (Request((), None, 4), "empty"),
        (Request(PROMPT, None, 0), "budget is 0"),
        (Request(PROMPT, narrow, 4), "width 8"),
    ]:
        with pytest.raises(InputError, match=message):
            remote.generate([*requests, request])
    with pytest.raises(InputError, match="drift needs every logit"):
        remote.stream_divergences([])
    assert not server.generated
    assert remote.score([Continuation((5,) * remote.description.context, (6,))])[0].logprob < 0


def test_options_that_cannot_apply_are_refused(server, model_folder):
    spec = ModelSpec(model_folder)
    for given, options, message in [
        (spec, {"vllm": "127.0.0.1:8000"}, "as a URL"),
        (spec, {"vllm": f"{server.url}/elsewhere"}, "404"),
        (spec, {"vllm": server.url, "ray": "auto"}, "only one"),
        (replace(spec, device="cpu"), {"vllm": server.url}, "places its own model"),
        (replace(spec, dtype="fp32"), {"vllm": server.url}, "dtype"),
    ]:
        with pytest.raises(InputError, match=message):
            open_engine(given, **options)
    assert open_engine(spec, vllm=f"{server.url}/v1/").description.dtype == "float32"


def test_a_pickle_from_the_server_is_never_loaded(server, connect, requests, monkeypatch):
    remote, answer = connect(), server.answer

    def with_pickle(*request):
        status, reply = answer(*request)
        if "hook_results" in reply:
            reply["hook_results"]["0"]["extra"] = {"__type__": "cloudpickle", "data": "gAUu"}
        return status, reply

    server.answer = with_pickle
    monkeypatch.setattr("pickle.loads", lambda _: pytest.fail("unpickled"))
    assert len(remote.generate(requests[1:2])[0].tokens) == 6


def test_try_and_extract_take_the_option(server, model_folder, direction_file, tmp_path, capsys):
    shown, extracted = [], []
    for where in (["--dtype", "float32"], ["--vllm", server.url]):
        shared = ["--model", model_folder, *where]
        steering = ["--directions", direction_file, "--select", "a", "--alpha", "20"]
        assert not main(["try", "Hi", *steering, "--max-new-tokens", "4", "--json", *shared])
        shown.append(json.loads(capsys.readouterr().out))
        (data := tmp_path / "data.csv").write_text("text,label\nsun,a\nwarm,a\nice,b\nsnow,b\n")
        file = tmp_path / f"{len(shown)}.safetensors"
        assert not main(["extract", "--data", str(data), "-o", str(file), *shared])
        extracted.append(DirectionSet.load(file)["a"].vectors)
    assert shown[0] == shown[1]
    assert len(server.generated) == 2
    torch.testing.assert_close(*extracted, atol=1e-3, rtol=1e-3)


def test_a_run_has_the_engines_records(server, model_folder, direction_file, tmp_path, monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "lite", replace(PROTOCOLS["lite"], max_new_tokens=3))
    command = ["run", "steerability", "--model", model_folder, "--directions", direction_file]
    command += ["--skills", "list_length", "--limit", "1", "--arms", "own", "--alpha", "20"]
    assert not main([*command, "--dtype", "float32", "-o", str(tmp_path / "here")])
    assert not main([*command, "--vllm", server.url, "-o", str(tmp_path / "there")])
    here, there = (open_run(tmp_path / name) for name in ("here", "there"))
    assert sorted(map(repr, there.records)) == sorted(map(repr, here.records))
    assert (len(server.generated), there.info.hardware[-4:]) == (2, "vLLM")


@pytest.mark.parametrize(
    "command",
    [
        "audit -o out",
        "submit --name entry --author A --licence MIT --method random --trained-on train",
    ],
)
def test_commands_refuse_drift_before_any_work(
    server, model_folder, direction_file, tmp_path, monkeypatch, capsys, command
):
    monkeypatch.chdir(tmp_path)
    server.mishaps = [400] * 200  # so that a command which does start on other work fails at once
    shared = ["--model", model_folder, "--directions", direction_file, "--vllm", server.url]
    assert main([*command.split(), *shared, "--limit", "1"]) == 2
    assert "drift needs every logit" in capsys.readouterr().err
    assert not [body for body in server.bodies if "model" in body]


def test_steered_hf_takes_the_argument(server, model_folder, direction_file):
    from lm_eval.api.instance import Instance

    from skillbench.harness_plugins.steered_hf import SteeredHF

    server.load(model_folder, max_model_len=12)
    shared = {"directions": direction_file, "select": "a", "alpha": 20, "dtype": "float32"}
    models = [
        SteeredHF(model_folder, vllm=server.url, device="cuda:0", **shared),
        SteeredHF(model_folder, max_length=10, **shared),
    ]
    asked = [Instance("generate_until", {}, ("Two and two", {"until": [], "max_gen_toks": 4}), 0)]
    texts = [Instance("loglikelihood_rolling", {}, ("More text than one window holds.",), 0)]
    there, here = ((lm.generate_until(asked), lm.loglikelihood_rolling(texts)) for lm in models)
    assert there == (here[0], pytest.approx(here[1], abs=1e-3))
    assert models[0].get_model_info()["engine_path"] == "vllm"
