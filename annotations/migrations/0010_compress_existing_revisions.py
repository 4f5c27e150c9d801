from typing import Any

import msgspec
from django.db import migrations

from annotations.compression import compress, is_outworn

LISTS = ("segment_rows", "touched_rows", "event_rows", "event_check_rows")


def compress_revisions(apps: Any, _: Any) -> None:
    for timeline in list(apps.get_model("annotations", "Timeline").objects.all()):
        labels: set[int] = set()
        reference, reference_text, reference_bytes, dependent_bytes = None, b"", 0, 0
        for pk in list(timeline.revisions.order_by("number").values_list("pk", flat=True)):
            revision = timeline.revisions.filter(pk=pk)
            rows = revision.values_list(*LISTS).get()
            text = msgspec.json.encode(rows)
            labels.update(row[3] for row in rows[0])
            if is_outworn(reference_bytes, dependent_bytes):
                revision.update(compressed=(compressed := compress(text)))
                reference, reference_text, reference_bytes, dependent_bytes = pk, text, len(compressed), 0
            else:
                revision.update(compressed=(compressed := compress(text, reference_text)), reference=reference)
                dependent_bytes += len(compressed)
        timeline.label_ids = sorted(labels)
        timeline.save()


class Migration(migrations.Migration):
    dependencies = [("annotations", "0009_compressed_revisions")]

    # A restore goes backwards, with empty tables. With revisions, the next migration cannot be undone.
    operations = [migrations.RunPython(compress_revisions, migrations.RunPython.noop)]
