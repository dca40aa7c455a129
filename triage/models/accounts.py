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

    @property
    def is_admin(self) -> bool:
        return self.role == UserRole.ADMIN or self.is_superuser


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Invitation(models.Model):
    """A link that creates one account. The first admin's has no inviter."""

    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=10, choices=UserRole)
    dataset = models.ForeignKey("Dataset", models.CASCADE, null=True, related_name="invitations")
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="invitations")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invitation as {self.role}"
