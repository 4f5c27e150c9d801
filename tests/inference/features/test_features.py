import shutil
from fractions import Fraction

import numpy as np
import pytest
import timm
from timm.models._hub import save_for_hf

from inference import hub
from inference.errors import InferenceError
from inference.features import encoder
from inference.features.extraction import load_features
from inference.features.spec import FeatureSpec
from tests.inference.videos import write_numbered


class CancelledError(Exception):
    pass


@pytest.fixture
def video(tmp_path):
    """Three frames of 4 s each."""
    return write_numbered(tmp_path / "part.mp4", 3, rate=Fraction(1, 4))


@pytest.fixture
def no_hub(monkeypatch):
    def refuse(*_):
        raise ConnectionError

    monkeypatch.setattr(hub, "hf_hub_download", refuse)


def test_there_is_a_row_for_every_started_sample(video, tmp_path):
    features = load_features(video, "hash", FeatureSpec(interval_us=1_100_000), tmp_path)
    assert (features.shape, features.dtype) == ((11, 768), np.float16)
    assert np.unique(features, axis=0, return_counts=True)[1].tolist().count(4) == 2


def test_a_cache_hit_needs_neither_video_nor_encoder(video, tmp_path, monkeypatch):
    first = load_features(video, "hash", FeatureSpec(), tmp_path)
    video.unlink()
    monkeypatch.delattr(encoder, "load_encoder")
    np.testing.assert_array_equal(load_features(video, "hash", FeatureSpec(), tmp_path), first)


def test_each_spec_has_its_own_cache_entry(video, tmp_path):
    assert len(load_features(video, "hash", FeatureSpec(), tmp_path)) == 12
    assert len(load_features(video, "hash", FeatureSpec(interval_us=2_000_000), tmp_path)) == 6


def test_a_damaged_cache_entry_is_made_again(video, tmp_path):
    first = load_features(video, "hash", FeatureSpec(), tmp_path)
    (entry,) = (tmp_path / "hash").iterdir()
    entry.write_bytes(entry.read_bytes()[:200])
    np.testing.assert_array_equal(load_features(video, "hash", FeatureSpec(), tmp_path), first)


def test_cancelling_leaves_nothing_behind(video, tmp_path):
    def cancel(fraction, text):
        if fraction > 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        load_features(video, "hash", FeatureSpec(), tmp_path / "cache", cancel)
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("architecture", ["test_resnet", "test_convnext", "test_vit", "swinv2_tiny_window8_256"])
def test_an_encoder_loads_from_a_folder(video, tmp_path, architecture, no_hub):
    network = timm.create_model(architecture)
    save_for_hf(network, tmp_path / "encoder", safe_serialization=True)
    features = load_features(video, "hash", FeatureSpec(encoder=str(tmp_path / "encoder")), tmp_path)
    assert features.shape in {(12, network.num_features), (12, 2 * network.num_features)}
    assert np.isfinite(features).all()


def test_a_downloaded_encoder_loads_without_the_hub(video, tmp_path, request):
    first = load_features(video, "hash", FeatureSpec(), tmp_path)
    shutil.rmtree(tmp_path / "hash")
    encoder.load_encoder.cache_clear()
    request.getfixturevalue("no_hub")
    np.testing.assert_array_equal(load_features(video, "hash", FeatureSpec(), tmp_path), first)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("test_resnet.r160_in1k", r"could not be downloaded.*huggingface\.co/timm/test_resnet.*folder"),
        ("no_such_network", "neither a pretrained timm model nor a folder"),
        ("resnet18.no_such_tag", "neither a pretrained timm model nor a folder"),
        (".", r"has no config\.json"),
    ],
)
def test_a_missing_encoder_says_how_to_supply_it(video, tmp_path, name, message, no_hub):
    with pytest.raises(InferenceError, match=message):
        load_features(video, "hash", FeatureSpec(encoder=name), tmp_path)
