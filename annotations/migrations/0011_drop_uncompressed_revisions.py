from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotations", "0010_compress_existing_revisions")]

    operations = [
        migrations.RemoveField("revision", name)
        for name in ("segment_rows", "touched_rows", "event_rows", "event_check_rows")
    ]
