import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('benchmark', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Standing',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('benchmark', models.CharField(max_length=30)),
                ('condition', models.CharField(max_length=30)),
                ('origin', models.CharField(choices=[('scored', 'scored here'), ('published', 'published'), ('self', 'self-reported')], max_length=10)),
                ('rules_version', models.CharField(blank=True, max_length=30)),
                ('judge', models.CharField(blank=True, max_length=200)),
                ('front_end_only', models.BooleanField(default=False)),
                ('is_public', models.BooleanField()),
                ('revision', models.PositiveIntegerField(default=0)),
                ('metrics', models.JSONField(default=dict)),
                ('intervals', models.JSONField(default=dict)),
                ('standard_deviation', models.FloatField(null=True)),
                ('task_means', models.JSONField(default=dict)),
                ('task_terms', models.JSONField(default=dict)),
                ('round_scores', models.JSONField(default=list)),
                ('rounds', models.PositiveIntegerField(default=0)),
                ('rounds_scored', models.PositiveIntegerField(default=0)),
                ('tasks_run', models.PositiveIntegerField(null=True)),
                ('tasks_total', models.PositiveIntegerField(null=True)),
                ('runs_waiting', models.PositiveIntegerField(default=0)),
                ('runs_errored', models.PositiveIntegerField(default=0)),
                ('tokens', models.FloatField(null=True)),
                ('token_parts', models.JSONField(default=dict)),
                ('cost_usd', models.FloatField(null=True)),
                ('cost_is_estimate', models.BooleanField(default=False)),
                ('seconds', models.FloatField(null=True)),
                ('work_shares', models.JSONField(default=dict)),
                ('pass_rates', models.JSONField(default=dict)),
                ('group_rates', models.JSONField(default=dict)),
                ('breakdown', models.JSONField(default=list)),
                ('labels', models.JSONField(default=list)),
                ('note', models.TextField(blank=True)),
                ('as_of', models.DateField(null=True)),
                ('entrant', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='standings', to='benchmark.entrant')),
                ('suite', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='benchmark.suite')),
            ],
        ),
        migrations.CreateModel(
            name='TaskStanding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('task', models.CharField(db_index=True, max_length=200)),
                ('metrics', models.JSONField(default=dict)),
                ('attempts', models.JSONField(default=list)),
                ('item_scores', models.BinaryField(default=b'')),
                ('standing', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tasks', to='leaderboard.standing')),
            ],
        ),
        migrations.CreateModel(
            name='Audit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('judge', models.CharField(max_length=200)),
                ('rules_version', models.CharField(max_length=30)),
                ('episode', models.CharField(max_length=64)),
                ('kind', models.CharField(max_length=30)),
                ('passed', models.BooleanField(help_text='What the judge said.')),
                ('is_right', models.BooleanField()),
                ('marked_at', models.DateTimeField(auto_now=True)),
                ('auditor', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('run', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='benchmark.run')),
                ('suite', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='benchmark.suite')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('run', 'episode'), name='one_audit_per_verdict')],
            },
        ),
        migrations.AddIndex(
            model_name='standing',
            index=models.Index(fields=['benchmark', 'is_public', 'suite', 'revision'], name='leaderboard_benchma_4c0438_idx'),
        ),
    ]
