import django.contrib.auth.models
import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import triage.models.validators


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "capacity",
                    models.PositiveIntegerField(
                        default=50,
                        validators=[django.core.validators.MaxValueValidator(10000)],
                        verbose_name="reviews a day",
                    ),
                ),
                (
                    "weekday_capacity",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Seven numbers from Monday. A blank one means the usual capacity.",
                        validators=[triage.models.validators.validate_week],
                    ),
                ),
                (
                    "days_off",
                    models.JSONField(blank=True, default=list, validators=[triage.models.validators.validate_dates]),
                ),
                ("name", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "timezone",
                    models.CharField(
                        default="UTC",
                        max_length=64,
                        validators=[triage.models.validators.validate_timezone],
                        verbose_name="time zone",
                    ),
                ),
                (
                    "guidelines",
                    models.TextField(
                        blank=True, help_text="Shown beside every alert.", verbose_name="review guidelines"
                    ),
                ),
                (
                    "verdict_reasons",
                    models.JSONField(blank=True, default=list, validators=[triage.models.validators.validate_texts]),
                ),
                ("columns", models.JSONField(blank=True, default=list)),
                ("read_options", models.JSONField(blank=True, default=dict)),
                ("stored_roles", models.JSONField(blank=True, default=dict)),
                ("stored_ranking", models.JSONField(blank=True, default=dict)),
                (
                    "capacity_per_analyst",
                    models.BooleanField(
                        default=False,
                        help_text="Each member's is set on the members page.",
                        verbose_name="add up the members' own capacities",
                    ),
                ),
                (
                    "eligible_days",
                    models.PositiveSmallIntegerField(
                        default=30,
                        help_text="Counted back from the newest row. Rows without a time stay eligible until they are reviewed.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(30000),
                        ],
                        verbose_name="days that a row stays eligible",
                    ),
                ),
                (
                    "first_upload_whole",
                    models.BooleanField(
                        default=True,
                        help_text="Its rows count as being as new as its newest.",
                        verbose_name="the first upload is eligible whole",
                    ),
                ),
                (
                    "settling_days",
                    models.PositiveSmallIntegerField(
                        default=30,
                        help_text="A row labelled as no incident counts as unknown until it is this old.",
                        validators=[django.core.validators.MaxValueValidator(30000)],
                        verbose_name="days for an outcome to settle",
                    ),
                ),
                (
                    "audit_share",
                    models.FloatField(
                        default=0.05,
                        help_text="Slots given to a random audit, which measures what is missed.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(0.5),
                        ],
                    ),
                ),
                (
                    "second_review_share",
                    models.FloatField(
                        default=0,
                        help_text="Decided alerts that a second person reviews blind.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(0.5),
                        ],
                    ),
                ),
                (
                    "lease_minutes",
                    models.PositiveSmallIntegerField(
                        default=15,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(30000),
                        ],
                        verbose_name="minutes until a claim expires",
                    ),
                ),
                (
                    "stop_at_line",
                    models.BooleanField(
                        default=False,
                        help_text="Otherwise spare slots are filled from below it.",
                        verbose_name="stop at the threshold",
                    ),
                ),
                ("normal_from", models.DateField(blank=True, null=True, verbose_name="known normal from")),
                ("normal_until", models.DateField(blank=True, null=True, verbose_name="known normal until")),
            ],
            options={
                "ordering": ["name", "id"],
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300, unique=True)),
                ("lane", models.CharField(choices=[("quick", "Quick"), ("long", "Long")], max_length=10)),
                ("heartbeat", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                ("date_joined", models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined")),
                (
                    "role",
                    models.CharField(
                        choices=[("admin", "Admin"), ("lead", "Lead"), ("analyst", "Analyst"), ("viewer", "Viewer")],
                        default="analyst",
                        max_length=10,
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("subject", models.TextField()),
                ("before", models.TextField(blank=True)),
                ("after", models.TextField(blank=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="changes",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="changes", to="triage.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                (
                    "source",
                    models.CharField(blank=True, help_text="Where the file is stored, as it was sent.", max_length=255),
                ),
                ("size", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("options", models.JSONField(default=dict, help_text="How to read it.")),
                (
                    "dataset",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="drafts",
                        to="triage.dataset",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DriftCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("notices", models.JSONField(default=list)),
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="drift_check", to="triage.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "role",
                    models.CharField(
                        choices=[("admin", "Admin"), ("lead", "Lead"), ("analyst", "Analyst"), ("viewer", "Viewer")],
                        max_length=10,
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                (
                    "dataset",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="triage.dataset",
                    ),
                ),
                (
                    "invited_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=40)),
                ("arguments", models.JSONField(default=dict)),
                ("fingerprint", models.CharField(help_text="A digest of the kind and the arguments.", max_length=64)),
                ("lane", models.CharField(choices=[("quick", "Quick"), ("long", "Long")], max_length=10)),
                (
                    "sequence",
                    models.CharField(
                        blank=True, help_text="A dataset's jobs that share it run in order.", max_length=40
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("progress", models.FloatField(default=0)),
                ("error", models.TextField(blank=True)),
                ("cancel_requested", models.BooleanField(default=False)),
                (
                    "attempt",
                    models.PositiveIntegerField(default=0, help_text="Only the latest attempt may write to the job."),
                ),
                ("crashes", models.PositiveIntegerField(default=0)),
                ("worker", models.CharField(blank=True, max_length=300)),
                ("heartbeat", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="triage.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "capacity",
                    models.PositiveIntegerField(
                        default=50,
                        validators=[django.core.validators.MaxValueValidator(10000)],
                        verbose_name="reviews a day",
                    ),
                ),
                (
                    "weekday_capacity",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Seven numbers from Monday. A blank one means the usual capacity.",
                        validators=[triage.models.validators.validate_week],
                    ),
                ),
                (
                    "days_off",
                    models.JSONField(blank=True, default=list, validators=[triage.models.validators.validate_dates]),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("lead", "Lead"), ("analyst", "Analyst"), ("viewer", "Viewer")], max_length=10
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="triage.dataset"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Outcome",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.BigIntegerField()),
                ("incident", models.BooleanField()),
                ("imported_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="outcomes", to="triage.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("date", models.DateField()),
                ("capacity", models.PositiveIntegerField()),
                (
                    "extra",
                    models.PositiveIntegerField(
                        default=0, help_text="Slots that people asked for beyond the capacity."
                    ),
                ),
                (
                    "is_filled",
                    models.BooleanField(default=False, help_text="False while new slots wait for a ranking."),
                ),
                ("rankings_started", models.PositiveIntegerField(default=0)),
                ("ranking_applied", models.PositiveIntegerField(default=0)),
                ("pool", models.JSONField(help_text="A summary of the scores of all that was eligible.", null=True)),
                (
                    "hidden",
                    models.JSONField(default=dict, help_text="How many rows each rule kept out, by the rule's id."),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="queues", to="triage.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("mute", "Mute"), ("out_of_scope", "Out of scope"), ("watchlist", "Watchlist")],
                        max_length=20,
                    ),
                ),
                ("stored_conditions", models.JSONField()),
                ("note", models.CharField(blank=True, max_length=200)),
                (
                    "until",
                    models.DateField(blank=True, help_text="The last local date on which it applies.", null=True),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("removed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rules", to="triage.dataset"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "kind",
                    models.CharField(
                        choices=[("report", "Full-label report"), ("comparison", "Comparison"), ("replay", "Replay")],
                        max_length=10,
                    ),
                ),
                (
                    "blank_is_normal",
                    models.BooleanField(
                        default=False,
                        help_text="For outcomes that list only the incidents, as chargebacks do. Otherwise such rows are unknown.",
                        verbose_name="count rows without an outcome as normal",
                    ),
                ),
                (
                    "k",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="If blank, a report takes the capacity times the days covered; a comparison, the incidents expected.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                        verbose_name="rows to review (k)",
                    ),
                ),
                (
                    "false_positive_rate",
                    models.FloatField(
                        default=0.01,
                        help_text="Recall is also given where this share of the normal rows is flagged.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="false-positive rate",
                    ),
                ),
                (
                    "assumed_rate",
                    models.FloatField(
                        blank=True,
                        help_text="The share of rows that you expect to be incidents, such as 0.01. If blank, the validation part's.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1e-06),
                            django.core.validators.MaxValueValidator(0.99),
                        ],
                    ),
                ),
                (
                    "detectors",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Each is set beside Triage's own ranking.",
                        validators=[triage.models.validators.validate_texts],
                    ),
                ),
                (
                    "columns",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="The ranking is tried once more for each: without it if it is ranked, and with it if it is ignored.",
                        validators=[triage.models.validators.validate_texts],
                    ),
                ),
                (
                    "supervised",
                    models.BooleanField(
                        default=True,
                        help_text="Triage's learner, and boosted trees with class weights, under-sampling, SMOTE or focal loss.",
                        verbose_name="include entrants that learn from labels",
                    ),
                ),
                (
                    "capacity",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="If blank, the dataset's capacity.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="reviews a day",
                    ),
                ),
                (
                    "days",
                    models.PositiveSmallIntegerField(
                        default=30,
                        help_text="With a time column, the newest dates that have outcomes.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(120),
                        ],
                        verbose_name="days to replay",
                    ),
                ),
                (
                    "plan",
                    models.JSONField(
                        blank=True, help_text="What a comparison fixed before it scored any row.", null=True
                    ),
                ),
                ("planned_at", models.DateTimeField(blank=True, null=True)),
                ("findings", models.JSONField(blank=True, null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="studies", to="triage.dataset"
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="study", to="triage.job"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="studies", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ThresholdPolicy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "goal",
                    models.CharField(
                        choices=[
                            ("precision", "A target precision"),
                            ("cost", "The cost of a review against the value of a find"),
                            ("f_beta", "The best F-beta"),
                            ("false_positive_rate", "A highest false-positive rate"),
                            ("anomaly_rate", "An expected anomaly rate"),
                            ("capacity", "Capacity"),
                        ],
                        default="precision",
                        max_length=20,
                        verbose_name="set the line by",
                    ),
                ),
                (
                    "target_precision",
                    models.FloatField(
                        default=0.25,
                        help_text="Of all the alerts above the line together: 0.25 is one in four.",
                        validators=[
                            django.core.validators.MinValueValidator(1e-06),
                            django.core.validators.MaxValueValidator(0.99),
                        ],
                    ),
                ),
                (
                    "beta",
                    models.FloatField(
                        default=1.0,
                        help_text="Above 1 favours catching more; below 1, fewer false alarms.",
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(10),
                        ],
                    ),
                ),
                (
                    "false_positive_rate",
                    models.FloatField(
                        default=0.01,
                        help_text="The share of normal rows that may lie above the line: 0.01 is 1%.",
                        validators=[
                            django.core.validators.MinValueValidator(1e-06),
                            django.core.validators.MaxValueValidator(0.99),
                        ],
                        verbose_name="highest false-positive rate",
                    ),
                ),
                (
                    "anomaly_rate",
                    models.FloatField(
                        default=0.01,
                        help_text="The share of eligible rows to put above the line: 0.01 is 1%.",
                        validators=[
                            django.core.validators.MinValueValidator(1e-06),
                            django.core.validators.MaxValueValidator(0.99),
                        ],
                        verbose_name="expected anomaly rate",
                    ),
                ),
                (
                    "review_cost",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.01),
                            django.core.validators.MaxValueValidator(1000000000000),
                        ],
                        verbose_name="cost of a review",
                    ),
                ),
                (
                    "find_value",
                    models.FloatField(
                        blank=True,
                        help_text="The planner uses these two as well.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.01),
                            django.core.validators.MaxValueValidator(1000000000000),
                        ],
                        verbose_name="value of a find",
                    ),
                ),
                (
                    "needs_approval",
                    models.BooleanField(default=False, verbose_name="ask for approval before the line moves"),
                ),
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="threshold_policy",
                        to="triage.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                (
                    "source",
                    models.CharField(blank=True, help_text="Where the file is stored, as it was sent.", max_length=255),
                ),
                ("size", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("options", models.JSONField(default=dict, help_text="How to read it.")),
                ("known_normal", models.BooleanField(default=False)),
                (
                    "roles",
                    models.JSONField(
                        help_text="The roles that a person chose for a dataset's first upload.", null=True
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("queued", "Queued"), ("running", "Running"), ("done", "Done"), ("failed", "Failed")],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("notices", models.JSONField(default=list)),
                ("is_live", models.BooleanField(default=False)),
                ("path", models.CharField(blank=True, help_text="Where its typed rows are stored.", max_length=255)),
                (
                    "lowest_key",
                    models.BigIntegerField(default=0, help_text="Spares a search by key from opening every upload."),
                ),
                (
                    "rows",
                    models.PositiveIntegerField(
                        default=0, help_text="Read from the file, whether new, updated or repeated."
                    ),
                ),
                ("new_rows", models.PositiveIntegerField(default=0)),
                ("stored_rows", models.PositiveIntegerField(default=0, help_text="New or updated.")),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="triage.dataset"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="triage.job"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("block", models.PositiveIntegerField()),
                ("blocks", models.PositiveIntegerField(help_text="How many blocks its upload has.")),
                (
                    "recipe",
                    models.CharField(help_text="A digest of the settings and the code that made it.", max_length=64),
                ),
                ("path", models.CharField(max_length=255)),
                ("rows", models.PositiveIntegerField()),
                ("lowest_key", models.BigIntegerField(null=True)),
                ("highest_key", models.BigIntegerField(null=True)),
                ("newest", models.DateTimeField(null=True)),
                ("notes", models.JSONField(help_text="Why each detector that stepped aside did so.")),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="triage.upload"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.BigIntegerField(help_text="The row's lasting identity in its dataset.")),
                ("row", models.PositiveIntegerField(help_text="Counts the upload's data rows from 1.")),
                ("cells", models.JSONField(help_text="The row as it was served, by column name.")),
                ("amount", models.FloatField(null=True)),
                ("category", models.TextField(blank=True, help_text="The value of the first category column.")),
                ("covers", models.JSONField(help_text="Keys of the other rows of its episode or group.", null=True)),
                ("start", models.DateTimeField(null=True)),
                ("end", models.DateTimeField(null=True)),
                ("score", models.FloatField(null=True)),
                (
                    "slot",
                    models.CharField(
                        choices=[
                            ("ranked", "Ranked"),
                            ("exploring", "Exploring"),
                            ("audit", "Audit"),
                            ("watchlist", "Watchlist"),
                            ("second", "Second review"),
                            ("flagged", "Flagged by a person"),
                        ],
                        max_length=10,
                    ),
                ),
                ("source", models.CharField(help_text="The detector or learner that put it forward.", max_length=100)),
                ("reasons", models.JSONField(default=list)),
                ("audit_probability", models.FloatField(null=True)),
                ("position", models.PositiveIntegerField(help_text="Its place in the order of serving.", null=True)),
                (
                    "rank",
                    models.PositiveIntegerField(
                        help_text="The order in which the date's alerts were first served.", null=True
                    ),
                ),
                (
                    "place",
                    models.PositiveIntegerField(
                        help_text="Its rank with audits and second reviews left out.", null=True
                    ),
                ),
                ("served_at", models.DateTimeField(null=True)),
                ("claimed_at", models.DateTimeField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("snoozed_until", models.DateTimeField(null=True)),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[("confirm", "Confirmed"), ("reject", "Rejected"), ("unsure", "Unsure")],
                        max_length=10,
                    ),
                ),
                ("decided_at", models.DateTimeField(null=True)),
                ("review_seconds", models.FloatField(null=True)),
                ("second_review_due", models.BooleanField(default=False)),
                (
                    "assignee",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "holder",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "repeats",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="second_reviews",
                        to="triage.alert",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alerts", to="triage.dataset"
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alerts", to="triage.queue"
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alerts", to="triage.upload"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[("confirm", "Confirmed"), ("reject", "Rejected"), ("unsure", "Unsure")],
                        max_length=10,
                    ),
                ),
                ("reason", models.CharField(blank=True, max_length=200)),
                ("note", models.TextField(blank=True)),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="verdicts", to="triage.alert"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="verdicts",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Calibration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("applied", "Applied"),
                            ("proposed", "Waiting for approval"),
                            ("declined", "Declined"),
                            ("overtaken", "Overtaken"),
                        ],
                        max_length=10,
                    ),
                ),
                ("applied_at", models.DateTimeField(null=True)),
                (
                    "goal",
                    models.CharField(
                        choices=[
                            ("precision", "A target precision"),
                            ("cost", "The cost of a review against the value of a find"),
                            ("f_beta", "The best F-beta"),
                            ("false_positive_rate", "A highest false-positive rate"),
                            ("anomaly_rate", "An expected anomaly rate"),
                            ("capacity", "Capacity"),
                        ],
                        max_length=20,
                    ),
                ),
                ("reason", models.TextField()),
                (
                    "held",
                    models.BooleanField(
                        default=False, help_text="The policy could not be followed, so the line stayed."
                    ),
                ),
                ("decided", models.PositiveIntegerField(help_text="The verdicts that it rests on.")),
                ("confirmed", models.PositiveIntegerField()),
                ("stored_map", models.JSONField(null=True)),
                ("threshold", models.FloatField(help_text="Null when capacity sets the line.", null=True)),
                ("volume", models.FloatField(help_text="Expected rows at or above the line on a day.")),
                ("precision", models.FloatField(help_text="Expected of those rows together.", null=True)),
                ("threshold_before", models.FloatField(null=True)),
                ("volume_before", models.FloatField()),
                ("precision_before", models.FloatField(null=True)),
                (
                    "settled_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="calibrations", to="triage.dataset"
                    ),
                ),
            ],
            options={
                "ordering": ["-version"],
                "constraints": [
                    models.UniqueConstraint(fields=("dataset", "version"), name="one_calibration_a_version")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "lane"], name="triage_job_state_0e788d_idx"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("attempt", 0), ("state", "queued")),
                fields=("dataset", "fingerprint"),
                name="one_identical_job_waiting",
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "running"), models.Q(("sequence", ""), _negated=True)),
                fields=("dataset", "sequence"),
                name="one_job_running_per_sequence",
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("dataset", "user"), name="one_membership"),
        ),
        migrations.AddConstraint(
            model_name="outcome",
            constraint=models.UniqueConstraint(fields=("dataset", "key"), name="one_outcome_a_row"),
        ),
        migrations.AddConstraint(
            model_name="queue",
            constraint=models.UniqueConstraint(fields=("dataset", "date"), name="one_queue_a_date"),
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.UniqueConstraint(fields=("upload", "recipe", "block"), name="one_batch_a_block"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["dataset", "key"], name="triage_aler_dataset_cafe89_idx"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["dataset", "decision", "slot", "key"], name="triage_aler_dataset_632e2d_idx"),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                condition=models.Q(("second_review_due", True)), fields=["dataset"], name="due_for_second_review"
            ),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(fields=("queue", "rank"), name="one_alert_a_rank"),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("repeats", None)), fields=("queue", "key"), name="one_alert_a_row"
            ),
        ),
    ]
