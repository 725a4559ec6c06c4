"""The ways in which a call to GitHub, or to another CI system, fails."""


class ApiError(Exception):
    """A call that did not succeed."""


class UnavailableError(ApiError):
    """Worth trying again later. A write may or may not have taken effect."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RefusedError(ApiError):
    """A definite no."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


class NotFoundError(RefusedError):
    """It does not exist, has expired, or is hidden from us."""


class ShadowError(RefusedError):
    """A write that was never sent."""

    def __init__(self, method: str, path: str) -> None:
        super().__init__(403, f"shadow mode sends no {method} {path}")
