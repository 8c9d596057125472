"""The one kind of error that users are shown."""

NOT_UTF8 = (
    "The text holds bytes that are not UTF-8.",
    "Convert it first, for example with `iconv -t UTF-8`.",
)


class LskError(Exception):
    """A failure that the user can act on: what went wrong, and what to do about it."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()
