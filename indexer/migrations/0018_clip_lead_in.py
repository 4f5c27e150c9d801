from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("indexer", "0017_upload_hash")]

    operations = [
        migrations.AddField(
            model_name="clip",
            name="lead_in_us",
            field=models.PositiveBigIntegerField(db_default=0, default=0, help_text="How much is played before it."),
        ),
    ]
