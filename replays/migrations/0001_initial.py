import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Trajectory',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_public', models.BooleanField(default=False)),
                ('title', models.CharField(max_length=300)),
                ('collection', models.CharField(blank=True, max_length=200)),
                ('is_lone_upload', models.BooleanField(default=False)),
                ('import_key', models.CharField(blank=True, max_length=64)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('format', models.CharField(blank=True, max_length=30)),
                ('model', models.CharField(blank=True, max_length=200)),
                ('harness', models.CharField(blank=True, max_length=100)),
                ('harness_version', models.CharField(blank=True, max_length=100)),
                ('input_tokens', models.BigIntegerField(blank=True, null=True)),
                ('cache_read_tokens', models.BigIntegerField(blank=True, null=True)),
                ('cache_write_tokens', models.BigIntegerField(blank=True, null=True)),
                ('output_tokens', models.BigIntegerField(blank=True, null=True)),
                ('tokens_partial', models.BooleanField(default=False)),
                ('undivided_tokens', models.BigIntegerField(blank=True, null=True)),
                ('cost_usd', models.FloatField(blank=True, null=True)),
                ('cost_kind', models.CharField(blank=True, choices=[('reported', 'as the log reports it'), ('estimated', "estimated from LiteLLM's prices"), ('operator', "estimated from this site's prices")], max_length=10)),
                ('wall_seconds', models.FloatField(blank=True, null=True)),
                ('outcome', models.CharField(blank=True, choices=[('success', 'Finished'), ('failed', 'Ended in an error'), ('aborted', 'Aborted'), ('incomplete', 'No ending logged')], max_length=10)),
                ('step_count', models.PositiveIntegerField(default=0)),
                ('tool_calls', models.PositiveIntegerField(blank=True, null=True)),
                ('work_counts', models.JSONField(blank=True, default=dict)),
                ('notes', models.JSONField(blank=True, default=list)),
                ('folder', models.CharField(blank=True, max_length=100)),
                ('heartbeat_at', models.DateTimeField(blank=True, null=True)),
                ('log_bytes', models.BigIntegerField(default=0)),
                ('owner', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name_plural': 'trajectories',
                'constraints': [models.UniqueConstraint(condition=models.Q(('import_key', ''), _negated=True), fields=('import_key',), name='imported_once')],
            },
        ),
    ]
