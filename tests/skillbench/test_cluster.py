"""A real Ray cluster of two one-CPU machines, on this one."""

import os
import signal

import pytest
import torch

from skillbench import Engine, InputError, Request, Settings, Steering, extract
from skillbench.engine import Continuation, open_engine
from skillbench.engine.backend import in_order
from skillbench.models.spec import ModelSpec

ray = pytest.importorskip("ray")


@pytest.fixture(scope="module")
def address():
    from ray.cluster_utils import Cluster

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # Even with the dashboard and usage statistics off, Ray's API server asks the clouds'
        # metadata addresses where it is running. The tests stay on this machine without it.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        # Otherwise Ray swaps 127.0.0.1 for the machine's outer address, where nothing listens.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 80 * 2**20}
        node["node_ip_address"] = "127.0.0.1"
        cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        cluster.add_node(**node)
        yield cluster.address
        ray.shutdown()
        cluster.shutdown()


@pytest.fixture(scope="module")
def local(model_folder):
    return Engine(*ModelSpec(model_folder, dtype="float32").load(), progress=False)


@pytest.fixture(scope="module")
def remote(model_folder, address):
    return open_engine(ModelSpec(model_folder, dtype="float32"), ray=address)


@pytest.fixture(scope="module")
def requests(directions):
    arms = [None, *(Steering.of(directions[name], Settings(alpha=20)) for name in "ab")]
    return [Request((5, 6, token), arm, 20) for token in range(10, 30) for arm in arms]


def test_two_workers_give_the_results_of_one_process(local, remote, requests):
    assert len(remote.workers) == 2
    assert remote.description == local.description
    assert remote.generate(requests) == local.generate(requests)
    asked = [Continuation(request.prompt, (7, 8), request.steering) for request in requests]
    torch.testing.assert_close(remote.score(asked), local.score(asked), atol=1e-4, rtol=0)
    drifts = (in_order(engine.stream_divergences(asked)) for engine in (remote, local))
    torch.testing.assert_close(*drifts, atol=1e-4, rtol=0)
    ours, theirs = (extract(engine, skills=["list_index"], limit=9) for engine in (remote, local))
    torch.testing.assert_close(ours["list_index"].vectors, theirs["list_index"].vectors)
    assert ours.metadata.model == theirs.metadata.model


def test_a_workers_complaint_is_one_line(remote):
    with pytest.raises(InputError, match=r"^a prompt is empty[^\n]*$"):
        remote.generate([Request(())])


def test_a_worker_killed_mid_run_loses_nothing(local, remote, requests):
    pid = ray.get(remote.workers[0].__ray_call__.remote(lambda _: os.getpid()))
    stream = remote.stream_responses(requests)
    first = next(stream)
    os.kill(pid, signal.SIGKILL)
    assert in_order([first, *stream]) == local.generate(requests)
    assert len(remote.workers) == 1


def test_steered_hf_takes_ray(model_folder, direction_file, address, remote):
    from lm_eval.api.instance import Instance

    from skillbench.harness_plugins.steered_hf import SteeredHF

    for worker in remote.workers:  # free the machines
        ray.kill(worker)
    asked = [
        Instance("generate_until", {"skill": s}, ("Hi", {"max_gen_toks": 9}), 0) for s in "abc"
    ]
    here, there = (
        SteeredHF(model_folder, directions=direction_file, alpha=30, dtype="float32", ray=where)
        for where in (None, address)
    )
    assert there.model.device.type == "meta"
    assert there.generate_until(asked) == here.generate_until(asked)
