from pathlib import Path

import yaml

DEPLOY = Path(__file__).parents[3] / "deploy"


def test_one_service_builds_the_image_and_none_pulls_a_namesake():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    ours = {name: service for name, service in services.items() if service["image"] == "scopeline"}
    assert [name for name, service in ours.items() if "build" in service] == ["web"]
    assert {service["pull_policy"] for service in ours.values()} == {"build", "never"}
