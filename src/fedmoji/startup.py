"""Settings for a command's own process. A library call makes none of them: that process is the caller's."""

import atexit
import gc
import importlib.util
import os
import sys


def settle() -> None:
    # Most of our objects are modules and classes, and looking among them for garbage took a fifth of a start.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)
    # As `common/threads.py` does for a call, but also for the processes that a command starts. Torch goes by MKL's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if "OMP_NUM_THREADS" not in os.environ:
        os.environ.setdefault("MKL_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")  # it would search every installed package for one


def defer_numpy_tools() -> None:
    """SciPy touches every name in NumPy, and would so spend a tenth of a second on loading these two."""
    import numpy

    for name in ("f2py", "testing"):
        if f"numpy.{name}" not in sys.modules and (spec := importlib.util.find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            sys.modules[spec.name] = vars(numpy)[name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
