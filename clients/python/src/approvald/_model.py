from ._errors import ApprovaldError, Refused


def for_model(error: ApprovaldError) -> str:
    """Say why a tool did not run, if that is the model's business. A fault of the setup is raised again instead."""
    if isinstance(error, Refused) or error.reason in ("invalid-request", "too-large", "allow-lapsed"):
        return f"The tool did not run: {error}"
    if error.reason == "already-consumed":
        return "The tool did not run again: the allow for this call has already been used."
    raise error
