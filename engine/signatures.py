"""Read a function's parameters, even where an annotation names what only a type checker imports."""

import inspect
import sys
from collections.abc import Callable

if sys.version_info >= (3, 14):
    from annotationlib import Format

    def signature_of(function: Callable[..., object]) -> inspect.Signature:
        """Python evaluates the annotations here. One that it cannot becomes a ForwardRef."""
        return inspect.signature(function, annotation_format=Format.FORWARDREF)

else:

    def signature_of(function: Callable[..., object]) -> inspect.Signature:
        return inspect.signature(function)
