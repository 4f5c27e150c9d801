from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("indexer", "0007_linked_task_digest_and_removal")]

    operations = [
        migrations.CreateModel(
            name="Removal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("file", "A file or folder"),
                            ("derived", "All that was made from a video"),
                            ("rows", "What deleted rows leave in SQLite's files"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "name",
                    models.TextField(blank=True, help_text="A path relative to SCOPELINE_HOME, or a video's SHA-256."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
    ]
