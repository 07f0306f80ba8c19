"""Why the far end can't go on. The near end words it."""


class RemoteError(Exception):
    """One of the kinds that error.rs lists."""

    def __init__(self, kind: str, **facts: object) -> None:
        self.message = {"Err": {kind: facts}}
