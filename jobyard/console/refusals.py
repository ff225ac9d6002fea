"""Why a request is refused, besides `Invalid`. Each way in turns these into its own kind of answer."""


class Refusal(Exception):
    status: int


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    """Also what is hidden, in the same words."""

    status = 404


class Conflict(Refusal):
    status = 409


class Gone(Refusal):
    status = 410
