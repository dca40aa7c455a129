"""People, and the secrets that let them in. A secret is stored only as its digest."""

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


class UserRole(models.TextChoices):
    ADMIN = "admin"
    LEAD = "lead"
    ANALYST = "analyst"
    VIEWER = "viewer"


class User(AbstractUser):
    role = models.CharField(max_length=10, choices=UserRole, default=UserRole.ANALYST)
    is_service = models.BooleanField(default=False, help_text="Belongs to a program: it has tokens and no sign-in.")
    lapses_at = models.DateTimeField(
        null=True, blank=True, help_text="With single sign-on: when tokens and notifications stop, unless they sign in."
    )

    @property
    def is_admin(self) -> bool:
        return self.role == UserRole.ADMIN or self.is_superuser

    @property
    def has_lapsed(self) -> bool:
        return self.lapses_at is not None and self.lapses_at <= timezone.now()


class TokenScope(models.TextChoices):
    READ = "read", "Read"
    UPLOAD = "upload", "Upload"
    REVIEW = "review", "Read and review"
    ALL = "all", "All that its owner may do"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    scope = models.CharField(max_length=10, choices=TokenScope, default=TokenScope.ALL)
    dataset = models.ForeignKey("Dataset", models.CASCADE, null=True, related_name="+")

    def __str__(self) -> str:
        return self.name

    @property
    def is_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Invitation(models.Model):
    """A link that creates one account. The first admin's has no inviter."""

    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=10, choices=UserRole)
    dataset = models.ForeignKey("Dataset", models.CASCADE, null=True, related_name="invitations")
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="invitations")
    expires_at = models.DateTimeField()


class ResetLink(models.Model):
    """The one link that can set this person's password. One that they asked for by mail has no maker."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    made_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()


class SignInPolicy(models.Model):
    """The installation has at most one."""

    requires_second_factor = models.BooleanField(default=False)


class CacheEntry(models.Model):
    """A count of tries at a second factor, or a code that has been used."""

    key = models.TextField(primary_key=True)
    value = models.JSONField()
    expires_at = models.DateTimeField(db_index=True)
