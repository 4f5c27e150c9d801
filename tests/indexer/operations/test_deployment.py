import os
import subprocess
from pathlib import Path

import pytest
import yaml

DEPLOY = Path(__file__).parents[3] / "deploy"


@pytest.mark.parametrize(("image", "builder"), [("scopeline", "web"), ("scopeline-gpu", "gpu-model-worker")])
def test_one_service_builds_each_image_and_none_pulls_a_namesake(image, builder):
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    ours = {name: service for name, service in services.items() if service["image"] == image}
    assert [name for name, service in ours.items() if "build" in service] == [builder]
    assert {service["pull_policy"] for service in ours.values()} == {"build", "never"}


@pytest.mark.parametrize(
    ("configured", "mirror", "asked"),
    [("", "", "https://download.pytorch.org/whl/cpu"), ("index-url=x", "", None), ("index-url=x", "mine", "mine")],
)
def test_the_cpu_build_of_torch_is_asked_for_and_doing_without_it_is_no_failure(tmp_path, configured, mirror, asked):
    (pip := tmp_path / "pip").write_text(f'#!/bin/sh\n[ $1 = config ] && echo {configured} && exit\necho "$@"; exit 1')
    pip.chmod(0o700)
    environment = {**os.environ, "SCOPELINE_TORCH_INDEX": mirror}
    said = subprocess.check_output([DEPLOY.parent / "scripts/cpu-torch", pip], env=environment, text=True)
    assert f"--index-url {asked} torch==" in said if asked else not said
    assert said.count("+cpu") == (2 if asked else 0)
