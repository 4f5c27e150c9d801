"""Workers on a machine whose driver lists cards that PyTorch cannot use."""

import os

import pytest
import torch

from indexer.jobs import gpu, workers
from indexer.operations.doctor import examine
from indexer.operations.supervisor import workers_for_cards
from inference import devices
from inference.cards import Verdict, visible_cards
from inference.selftest import proof
from inference.video import hardware
from tests.factories import api_client, make_member, make_project


@pytest.fixture
def cards(tmp_path, monkeypatch):
    (program := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-a1, Tesla P4, 580.1\necho GPU-b2, T4, 580.1\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # so that it is put back afterwards
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    monkeypatch.setattr(gpu, "standing", gpu.Standing())
    with gpu.standing.choices:
        yield visible_cards()


def test_each_visible_card_gets_a_worker_that_sees_only_it(cards, monkeypatch):
    for program, card in zip(workers_for_cards("gpu", cards).values(), cards, strict=True):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", program.environment["CUDA_VISIBLE_DEVICES"])
        assert visible_cards() == [card]
    for chosen, names in {"": [], "-1": [], "GPU-b": ["T4"], "1, 0": ["GPU 1", "GPU 0"]}.items():
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
        assert [card.name for card in visible_cards()] == names


@pytest.mark.parametrize("verdict", [Verdict(), Verdict(decoding_problem="No NVDEC."), Verdict("Too <old>.")])
def test_a_card_is_used_for_what_it_passed_and_people_are_told(db, cards, monkeypatch, verdict):
    monkeypatch.setattr(devices, "why_no_gpu", lambda: "")
    monkeypatch.setattr(gpu, "verdict_on", lambda _: verdict)
    gpu.adopt(cards[0])
    assert devices.best_device().type == ("cpu" if verdict.problem else "cuda")
    assert visible_cards() == ([] if verdict.problem else cards[:1])
    assert bool(hardware._chosen) == (verdict == Verdict())

    for queue in "gpu", "training":
        workers.check_in(f"{queue}-1@theatre", queue, gpu.standing.card, gpu.standing.verdict)
    finding, project = examine("GPU"), make_project()
    assert finding.ok != bool(verdict.problem)
    assert finding.text.count("Tesla P4 (driver 580.1) in theatre") == 1
    assert verdict.problem + verdict.decoding_problem in finding.text
    page = api_client(make_member(project)).get(f"/projects/{project.pk}/jobs/").text
    assert ("Too &lt;old&gt;." in page) == bool(verdict.problem)


@pytest.mark.parametrize(("capability", "is_too_old"), [((6, 1), True), ((7, 5), False), ((12, 0), False)])
def test_a_card_that_is_older_than_the_build_is_named_as_such(monkeypatch, capability, is_too_old):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "sm_100", "compute_120"])
    assert ("is 6.1, and PyTorch" in devices.why_no_gpu.__wrapped__()) == is_too_old


def test_a_device_that_cannot_compute_fails_the_proof(monkeypatch):
    monkeypatch.setattr(proof, "NETWORKS", {"learning": proof.NETWORKS["learning"]})
    assert "“learning”" in proof.prove(torch.device("meta")).problem
