"""Whether a model's name says which weights answer."""

from icl_harness.errors import InputError
from icl_harness.providers import Connection, create_provider, split_model
from icl_harness.providers.models import traits_of
from icl_harness.providers.services import SERVICES


def has_fixed_weights(model: str) -> bool:
    """True of a name that its maker publishes, and of local weights that have a revision.

    A name on a user's own server, or an alias such as `-latest`, may be given to new weights.
    """
    try:
        prefix, name = split_model(model)
    except InputError:  # a model that a program supplies
        return False
    if prefix == "hf":  # a name or a branch on the Hub moves on to new commits
        return create_provider(model, Connection()).revision is not None
    if prefix not in SERVICES:
        return True
    is_published = traits_of(name).maker is not None or name.startswith("gemini-")
    return SERVICES[prefix].needs_key and is_published and "latest" not in name
