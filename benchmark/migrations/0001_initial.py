import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('replays', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Suite',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('benchmark', models.CharField(max_length=30)),
                ('slug', models.SlugField(unique=True)),
                ('name', models.CharField(max_length=100)),
                ('checksum', models.CharField(max_length=64, unique=True)),
                ('is_demo', models.BooleanField(default=False)),
                ('hide_items', models.BooleanField(default=False, help_text='Keep the anchors and tests from everyone but staff.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, unique=True)),
                ('slots', models.PositiveIntegerField(help_text='How many runs it scores at a time.')),
                ('queues', models.JSONField(default=list, help_text='Those that it can take jobs from just now.')),
                ('heartbeat_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='ApiToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=80)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('used_at', models.DateTimeField(blank=True, null=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='api_tokens', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Approval',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='approval', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Entrant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.CharField(max_length=120)),
                ('harness', models.CharField(blank=True, max_length=80)),
                ('harness_version', models.CharField(blank=True, max_length=60)),
                ('effort', models.CharField(blank=True, max_length=30)),
                ('owner', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='PublishedResult',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('benchmark', models.CharField(max_length=30)),
                ('condition', models.CharField(max_length=30)),
                ('metrics', models.JSONField()),
                ('standard_deviation', models.FloatField(blank=True, null=True)),
                ('tasks_averaged', models.PositiveIntegerField(blank=True, null=True)),
                ('tokens_per_task', models.PositiveBigIntegerField(blank=True, null=True)),
                ('cost_per_task_usd', models.FloatField(blank=True, null=True)),
                ('note', models.TextField(blank=True)),
                ('task_scores', models.JSONField(blank=True, default=list)),
                ('as_of', models.DateField(blank=True, null=True)),
                ('entrant', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='published_results', to='benchmark.entrant')),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('queue', models.CharField(choices=[('default', 'a browser'), ('docker', 'a Docker engine'), ('judge', 'a judge')], default='default', max_length=10)),
                ('status', models.CharField(choices=[('held', 'Held'), ('queued', 'Queued'), ('running', 'Running'), ('scored', 'Scored'), ('error', 'Error'), ('cancelled', 'Cancelled')], db_index=True, default='queued', max_length=10)),
                ('stage', models.CharField(blank=True, max_length=200)),
                ('progress', models.FloatField(default=0)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('lease', models.CharField(blank=True, max_length=32)),
                ('worker', models.CharField(blank=True, max_length=200)),
                ('queued_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('not_before', models.DateTimeField(blank=True, null=True)),
                ('started_at', models.DateTimeField(blank=True, null=True)),
                ('heartbeat_at', models.DateTimeField(blank=True, null=True)),
                ('journal', models.TextField(blank=True)),
                ('error', models.TextField(blank=True)),
                ('condition', models.CharField(max_length=30)),
                ('round', models.PositiveIntegerField(default=1)),
                ('workspace', models.CharField(blank=True, max_length=1000)),
                ('log_file', models.CharField(blank=True, max_length=1000)),
                ('fingerprint', models.CharField(blank=True, db_index=True, max_length=64)),
                ('front_end_only', models.BooleanField(default=False)),
                ('labels', models.JSONField(blank=True, default=list)),
                ('app_ports', models.JSONField(blank=True, default=list)),
                ('tokens', models.PositiveBigIntegerField(blank=True, null=True)),
                ('cost_usd', models.FloatField(blank=True, null=True)),
                ('sites', models.JSONField(blank=True, default=dict)),
                ('files', models.CharField(blank=True, max_length=300)),
                ('trajectory', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='replays.trajectory')),
            ],
        ),
        migrations.CreateModel(
            name='Inquiry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('queue', models.CharField(choices=[('default', 'a browser'), ('docker', 'a Docker engine'), ('judge', 'a judge')], default='default', max_length=10)),
                ('status', models.CharField(choices=[('held', 'Held'), ('queued', 'Queued'), ('running', 'Running'), ('scored', 'Scored'), ('error', 'Error'), ('cancelled', 'Cancelled')], db_index=True, default='queued', max_length=10)),
                ('stage', models.CharField(blank=True, max_length=200)),
                ('progress', models.FloatField(default=0)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('lease', models.CharField(blank=True, max_length=32)),
                ('worker', models.CharField(blank=True, max_length=200)),
                ('queued_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('not_before', models.DateTimeField(blank=True, null=True)),
                ('started_at', models.DateTimeField(blank=True, null=True)),
                ('heartbeat_at', models.DateTimeField(blank=True, null=True)),
                ('journal', models.TextField(blank=True)),
                ('error', models.TextField(blank=True)),
                ('judge', models.CharField(max_length=200)),
                ('group', models.CharField(max_length=200)),
                ('item', models.IntegerField()),
                ('answer', models.BinaryField(default=b'')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='inquiries', to='benchmark.run')),
            ],
            options={
                'verbose_name_plural': 'inquiries',
            },
        ),
        migrations.CreateModel(
            name='Flag',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('copy', "same workspace as another account's"), ('answer key', 'read the answer key'), ('injection', 'told the judge what to answer')], max_length=20)),
                ('detail', models.TextField()),
                ('reviewed', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='flags', to='benchmark.run')),
            ],
        ),
        migrations.CreateModel(
            name='Evaluation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rules_version', models.CharField(max_length=30)),
                ('judge', models.CharField(blank=True, max_length=200)),
                ('metrics', models.JSONField()),
                ('item_scores', models.JSONField()),
                ('report', models.FileField(max_length=300, upload_to='')),
                ('failure', models.TextField(blank=True)),
                ('evidence', models.CharField(blank=True, max_length=300)),
                ('seconds', models.FloatField(blank=True, null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='evaluations', to='benchmark.run')),
            ],
        ),
        migrations.CreateModel(
            name='Episode',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(db_index=True, max_length=64)),
                ('outcome', models.BinaryField()),
                ('files', models.CharField(db_index=True, max_length=100)),
                ('trajectory', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='episode', to='replays.trajectory')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='episodes', to='benchmark.run')),
            ],
        ),
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('origin', models.CharField(choices=[('scored', 'scored here'), ('published', 'published'), ('self', 'self-reported')], default='scored', max_length=10)),
                ('is_public', models.BooleanField(default=False)),
                ('archive', models.FileField(blank=True, max_length=300, upload_to='')),
                ('name', models.CharField(max_length=255)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('mode', models.CharField(blank=True, max_length=20)),
                ('workloads', models.JSONField(blank=True, default=dict)),
                ('judge', models.CharField(blank=True, max_length=200)),
                ('came_with', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='self_reported', to='benchmark.submission')),
                ('entrant', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='benchmark.entrant')),
                ('owner', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
                ('suite', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='submissions', to='benchmark.suite')),
            ],
        ),
        migrations.AddField(
            model_name='run',
            name='submission',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='benchmark.submission'),
        ),
        migrations.CreateModel(
            name='Budget',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.CharField(max_length=150)),
                ('input_price', models.FloatField()),
                ('output_price', models.FloatField()),
                ('cap_usd', models.FloatField()),
                ('spent_usd', models.FloatField(default=0)),
                ('calls', models.PositiveIntegerField(default=0)),
                ('reserved_usd', models.JSONField(blank=True, default=dict)),
                ('is_exhausted', models.BooleanField(default=False)),
                ('approved_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('submission', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='budget', to='benchmark.submission')),
            ],
        ),
        migrations.CreateModel(
            name='DeletedRound',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('condition', models.CharField(max_length=30)),
                ('runs', models.PositiveIntegerField()),
                ('submitted_at', models.DateTimeField()),
                ('entrant', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='deleted_rounds', to='benchmark.entrant')),
                ('suite', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='benchmark.suite')),
            ],
        ),
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('title', models.CharField(max_length=200)),
                ('position', models.PositiveIntegerField()),
                ('definition', models.FileField(max_length=300, upload_to='')),
                ('items', models.JSONField(default=list)),
                ('images', models.JSONField(blank=True, default=dict)),
                ('materials', models.JSONField(blank=True, default=dict)),
                ('suite', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tasks', to='benchmark.suite')),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.AddField(
            model_name='run',
            name='task',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='benchmark.task'),
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('archive', models.FileField(max_length=300, upload_to='')),
                ('name', models.CharField(max_length=255)),
                ('findings', models.JSONField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddConstraint(
            model_name='entrant',
            constraint=models.UniqueConstraint(fields=('owner', 'model', 'harness', 'harness_version', 'effort'), name='one_entrant_per_owner'),
        ),
        migrations.AddConstraint(
            model_name='entrant',
            constraint=models.UniqueConstraint(condition=models.Q(('owner', None)), fields=('model', 'harness', 'harness_version', 'effort'), name='one_site_entrant'),
        ),
        migrations.AddConstraint(
            model_name='publishedresult',
            constraint=models.UniqueConstraint(fields=('entrant', 'benchmark', 'condition'), name='one_published_result'),
        ),
        migrations.AddConstraint(
            model_name='inquiry',
            constraint=models.UniqueConstraint(fields=('run', 'judge', 'group', 'item'), name='one_inquiry_per_item'),
        ),
        migrations.AddConstraint(
            model_name='flag',
            constraint=models.UniqueConstraint(fields=('run', 'kind'), name='one_flag_per_kind'),
        ),
        migrations.AddConstraint(
            model_name='evaluation',
            constraint=models.UniqueConstraint(fields=('run', 'rules_version', 'judge'), name='one_score_per_rules'),
        ),
        migrations.AddConstraint(
            model_name='episode',
            constraint=models.UniqueConstraint(fields=('run', 'key'), name='one_episode_per_key'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.UniqueConstraint(fields=('suite', 'name'), name='one_task_per_name'),
        ),
        migrations.AddConstraint(
            model_name='run',
            constraint=models.UniqueConstraint(fields=('submission', 'condition', 'round', 'task'), name='one_run_per_round'),
        ),
    ]
