from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower
from django.db.models.lookups import Exact
from django.utils import timezone


def name_is(column: str, name: str) -> Exact:
    """Ignoring case. Unlike `iexact` it can use an index, and takes text of any length."""
    return Exact(Lower(column), Lower(models.Value(name)))


class User(AbstractUser):
    """A person or another system. An administrator is Django's superuser."""

    identity = models.TextField(null=True, unique=True)  # "issuer subject", if from an OpenID provider
    sign_in_epoch = models.IntegerField(default=0, db_default=0)  # raising it ends every sign-in

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="user_name_ignores_case")]

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}:{self.sign_in_epoch}"


class Token(models.Model):
    """Acts as its user, within its own limits. Only a hash of it is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)
    within = models.BigIntegerField(null=True)  # the id of the object that it is confined to
    rights = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)  # see tokens.USE_PRECISION
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")  # the token that made it

    def __str__(self) -> str:
        return f"{self.user.username}: {self.name}"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def is_narrowed(self) -> bool:
        return self.within is not None or self.rights is not None

    @property
    def limits(self) -> dict[str, object] | None:
        """The fields that narrow it, for what must remember them after it has gone."""
        return {"within": self.within, "rights": self.rights} if self.is_narrowed else None


class AuditEntry(models.Model):
    """Names are copied in, so that an entry outlives a rename or a deletion.

    Triggers refuse every change to a row. SQLite drops them when a migration rebuilds the table.
    """

    at = models.DateTimeField(default=timezone.now)
    user_name = models.CharField(max_length=150)
    via = models.CharField(max_length=250)
    action = models.CharField(max_length=40)
    object_id = models.BigIntegerField(null=True, db_index=True)
    subject = models.TextField()  # the object's path, or the name of a user, group or token
    details = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "audit trail"
        indexes = [
            models.Index(fields=["user_name", "id"], name="audit_of_a_user"),
            models.Index(fields=["action", "id"], name="audit_of_an_action"),
            models.Index(fields=["at"], name="audit_in_time"),
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"


class CacheEntry(models.Model):
    """The table of Django's database cache, where allauth counts failed sign-ins and spent codes."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
