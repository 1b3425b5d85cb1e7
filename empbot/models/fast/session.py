"""ONNX Runtime sessions, and how many threads they get."""

import math
import mmap
import os
from pathlib import Path

import numpy as np

# It is read on import, which otherwise writes a device id and starts reporting to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

from empbot.errors import EmpbotError, first_line

_MOST_THREADS = 8  # Past this, matrices of this size are not worth dividing.


def thread_count() -> int:
    """As torch does, it obeys OMP_NUM_THREADS."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_THREADS)


def open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()  # For Windows, and for a program that imported it first.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # The graphs are fused already, and a memory plan for every shape would grow without end.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    # Or an idle session's threads would spin on the cores that the next model needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base class.
        raise EmpbotError(
            f"cannot load {path}; delete its folder to convert again ({first_line(error)})"
        ) from error


def buffer(*shape: int) -> onnxruntime.OrtValue:
    """Zeros that a graph reads and writes in place. They take memory only as they are used."""
    # NumPy's own arrays ask for huge pages, and so would be taken whole at the first write.
    zeros = np.frombuffer(mmap.mmap(-1, 4 * math.prod(shape)), np.float32)
    return onnxruntime.OrtValue.ortvalue_from_numpy(zeros.reshape(shape))
