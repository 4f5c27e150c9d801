"""The data-set formats, which the `export` command, the API and the Exports page all list."""

from indexer.exports.data_set import DataSet
from indexer.exports.feature_set import FeatureSet
from indexer.exports.frames import FrameLabels
from indexer.exports.microclips import MicroclipSet
from indexer.exports.whole_video import WholeVideo

FORMATS: dict[str, type[DataSet]] = {
    "frames": FrameLabels,
    "microclips": MicroclipSet,
    "features": FeatureSet,
    "video": WholeVideo,
}
