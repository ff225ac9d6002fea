from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone


class User(AbstractUser):
    """A person or another system. An administrator is Django's superuser."""

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="user_name_ignores_case")]


class Token(models.Model):
    """Acts as its user, within its own limits. Only a hash of it is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)
    within = models.BigIntegerField(null=True)  # the id of the object that it is confined to
    rights = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)

    @property
    def is_narrowed(self) -> bool:
        return self.within is not None or self.rights is not None


class AuditEntry(models.Model):
    """Names are copied in, so that an entry outlives a rename or a deletion."""

    at = models.DateTimeField(default=timezone.now)
    user_name = models.CharField(max_length=150)
    via = models.CharField(max_length=250)
    action = models.CharField(max_length=40)
    object_id = models.BigIntegerField(null=True, db_index=True)
    subject = models.TextField()  # the object's path, or the name of a user, group or token
    details = models.JSONField(default=dict)
