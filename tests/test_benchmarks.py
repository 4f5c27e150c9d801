import json
import os

import pytest

from benchmarks.environment import use_scratch_site
from benchmarks.figures import Figure, report


def test_a_real_sites_settings_are_put_aside(monkeypatch):
    real = ["SCOPELINE_S3_BUCKET", "SCOPELINE_OIDC_ISSUER", "SCOPELINE_HOME", "DATABASE_URL", "CELERY_BROKER_URL"]
    monkeypatch.setattr(os, "environ", dict.fromkeys([*real, "SCOPELINE_ENCODERS", "PATH"], "real"))
    use_scratch_site("scratch")
    assert os.environ == {"SCOPELINE_HOME": "scratch", "SCOPELINE_ENCODERS": "real", "PATH": "real"}


def test_a_missed_target_fails_the_run_after_every_figure_is_printed(capsys):
    fine = [Figure("untargeted", 9), Figure("met", 1, target=2)]
    report(fine, as_json=False)
    capsys.readouterr()
    with pytest.raises(SystemExit, match="Missed: slow"):
        report([Figure("slow", 3, target=2), *fine], as_json=True)
    assert [row["met"] for row in json.loads(capsys.readouterr().out)] == [False, None, True]
