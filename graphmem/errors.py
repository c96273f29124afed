"""Every deliberate error. Messages name the cause and never hold a secret."""


class GraphmemError(Exception):
    """The base of every error that graphmem raises on purpose."""


class InputError(GraphmemError, ValueError):
    """An argument, a file or a query that cannot be used as given. Nothing was written."""


class LimitError(InputError):
    """An input is past one of the size limits."""


class NotFoundError(GraphmemError, LookupError):
    """No such fact, session, entity or snapshot, as far as this reader may know."""


class ConflictError(GraphmemError):
    """The write contradicts what is stored: a handoff already taken, a name already used."""


class AccessError(GraphmemError):
    """A server does not know the token, or the token lacks the space, the role or the actor."""


class ConfigError(GraphmemError):
    """A setting is wrong or does not match the store, or an extra is not installed."""


class StoreError(GraphmemError):
    """The database cannot be reached, opened or written."""


class ModelError(GraphmemError):
    """A language or embedding model failed. Text that was being added is kept, as pending."""
