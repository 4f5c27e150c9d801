"""Label Studio's results and export formats, written here independently of the product."""

import csv
import io
import json

from annotations import timelines
from annotations.models import Case
from annotations.segments import SECOND
from annotations.taxonomy.lookup import Taxonomy
from tests.factories import spans_of


def region(control, start, end, *labels, kind="labels", id=None):
    return {"id": id, "from_name": control, "type": kind, "value": {"start": start, "end": end, kind: list(labels)}}


def frames(control, first, last, *labels):
    value = {"ranges": [{"start": first, "end": last}], "timelinelabels": list(labels)}
    return {"from_name": control, "type": "timelinelabels", "value": value}


def task_of(results, name="a.mp4", **data):
    annotation = {"id": 1, "completed_by": 1, "result": results}
    return {"id": 1, "data": {"video": f"/data/upload/1/0123abcd-{name}", **data}, "annotations": [annotation]}


def flat_rows(tasks):
    """JSON-MIN, in which a lone choice loses its times."""
    for task in tasks:
        for annotation in task["annotations"]:
            row = {**task["data"], "id": task["id"], "annotator": 1, "annotation_id": annotation["id"]}
            for result in annotation["result"]:
                value = result["value"]
                row.setdefault(result["from_name"], []).append(value["choices"][0] if "choices" in value else value)
            yield row


def table(tasks, separator=","):
    rows, text = list(flat_rows(tasks)), io.StringIO()
    writer = csv.DictWriter(text, sorted({key for row in rows for key in row}), delimiter=separator)
    writer.writeheader()
    for row in rows:
        writer.writerow({k: json.dumps(v, ensure_ascii=False) if isinstance(v, list) else v for k, v in row.items()})
    return text.getvalue()


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    return file


def labels_of(name):
    return spans_of(Case.objects.get(name=name))


def events_of(name):
    case = Case.objects.get(name=name)
    layout, taxonomy = case.layout(), Taxonomy(case.project)
    return [
        (layout.start(each) / SECOND, layout.end(each) / SECOND, taxonomy.event_types[each.type].name)
        for each in timelines.current_events(case, taxonomy)
    ]
