import django.db.models.deletion
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def mark_the_demo(apps: Apps, _: object) -> None:
    screenings = apps.get_model("indexer", "Screening")
    drawn = apps.get_model("indexer", "Video").objects.filter(
        part__case__project__synthetic=True, location__startswith="demo/"
    )
    screenings.objects.bulk_create(screenings(part_id=video.pk, sha256=video.sha256, generated=True) for video in drawn)


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0004_former_videos"),
        ("indexer", "0009_help_texts"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Screening",
            fields=[
                (
                    "part",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="screening",
                        serialize=False,
                        to="annotations.part",
                    ),
                ),
                ("sha256", models.CharField(db_index=True, max_length=64)),
                (
                    "generated",
                    models.BooleanField(default=False, help_text="The demo drew this video, so it needs no screening."),
                ),
                (
                    "out_of_body_version",
                    models.PositiveSmallIntegerField(default=0, help_text="Of the detector; 0 until it has run."),
                ),
                (
                    "out_of_body",
                    models.JSONField(default=list, help_text="[start_us, end_us, confidence] of each stretch."),
                ),
                ("text_version", models.PositiveSmallIntegerField(default=0)),
                ("text", models.JSONField(default=list, help_text="The fields of each `Cover`.")),
                (
                    "glimpses",
                    models.JSONField(default=list, help_text="[start_us, end_us] that cutting has found out of body."),
                ),
                ("glimpsed_text", models.JSONField(default=list, help_text="The covers that cutting has added.")),
            ],
        ),
        migrations.AddField(
            model_name="previewgenerator",
            name="concealed",
            field=models.JSONField(default=dict, help_text="By case: what was hidden or covered while it learned."),
        ),
        migrations.CreateModel(
            name="Rectangle",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("cover", "Always covered"), ("show", "Never covered")], default="cover", max_length=10
                    ),
                ),
                ("left", models.FloatField()),
                ("top", models.FloatField()),
                ("right", models.FloatField()),
                ("bottom", models.FloatField()),
                (
                    "case",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rectangles",
                        to="annotations.case",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rectangles", to="annotations.project"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Viewing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                ("spans", models.JSONField(default=list, help_text="[start_us, end_us] of each.")),
                (
                    "busy_until",
                    models.DateTimeField(help_text="The earliest moment by which they can have played all this."),
                ),
                (
                    "part",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="viewings", to="annotations.part"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("part", "user", "sha256"), name="one_viewing_per_person")
                ],
            },
        ),
        migrations.RunPython(mark_the_demo, migrations.RunPython.noop),
    ]
