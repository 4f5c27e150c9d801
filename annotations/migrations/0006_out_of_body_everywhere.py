from pathlib import PurePosixPath
from typing import Any

from django.db import migrations


def add_out_of_body(apps: Any, _: Any) -> None:
    for project in apps.get_model("annotations", "Project").objects.all():
        project.event_types.get_or_create(out_of_body=True, name="Out of body", key="X", colour="#999999")


def keep_file_names_private(apps: Any, _: Any) -> None:
    parts = apps.get_model("annotations", "Part").objects.values_list("name", "case", "case__name")
    for name, case_id, case_name in parts:
        if case_name.split() in (name.split(), PurePosixPath(name).stem.split()):
            apps.get_model("annotations", "Case").objects.filter(pk=case_id).update(private_name=True)


class Migration(migrations.Migration):
    dependencies = [("annotations", "0005_events")]

    operations = [
        migrations.RunPython(add_out_of_body, migrations.RunPython.noop),
        migrations.RunPython(keep_file_names_private, migrations.RunPython.noop),
    ]
