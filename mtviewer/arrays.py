"""The array type, and the one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, cast

from numpy.typing import NDArray

Array = NDArray[Any]

# Everything in fastmath but the promise that there is no NaN or infinity.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    import numba  # a second to import, which commands without kernels should not pay

    compiler = numba.njit(nogil=True, cache=True, fastmath=_FAST_MATH, error_model="numpy", **options)
    return cast(Function, compiler(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a loop that releases the GIL. Spread it over cores with `parallel`.

    numba's own `parallel=True` can abort the process when two threads call at once.
    """
    return _compile(function)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into the kernels that call it, so that their loops still vectorise."""
    return _compile(function, forceinline=True)
