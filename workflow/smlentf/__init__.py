"""Tag music from its sound. Only the names in `__all__` are public; see docs/api.md."""

import lazy_loader

__version__ = "0.1.0"
# The names in __init__.pyi are imported on first use, so that commands and jobs start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
