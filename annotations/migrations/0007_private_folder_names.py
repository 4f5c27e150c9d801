from typing import Any

from django.db import migrations

from annotations.viewer import gives_away


def keep_folder_names_private(apps: Any, _: Any) -> None:
    for name, case_id, case_name in apps.get_model("annotations", "Part").objects.values_list(
        "name", "case", "case__name"
    ):
        if gives_away(case_name, name):
            apps.get_model("annotations", "Case").objects.filter(pk=case_id).update(private_name=True)


class Migration(migrations.Migration):
    dependencies = [("annotations", "0006_out_of_body_everywhere")]

    operations = [migrations.RunPython(keep_folder_names_private, migrations.RunPython.noop)]
