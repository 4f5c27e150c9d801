"""Between a model's outputs and today's labels."""

from collections.abc import Sequence

from annotations.taxonomy.lookup import Taxonomy


def classes_by_label(label_ids: Sequence[int], taxonomy: Taxonomy) -> dict[int, int]:
    """Which of a model's paths stands for each of today's labels. After a merge, the survivor's own comes first."""
    own = {label_id: index for index, label_id in enumerate(label_ids)}
    return {taxonomy.resolve(label_id): index for label_id, index in own.items()} | own
