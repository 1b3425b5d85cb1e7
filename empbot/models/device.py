"""Where a model runs, and in what arithmetic."""

import torch

from empbot.errors import EmpbotError


def pick_device(name: str = "auto") -> torch.device:
    """`cpu-fp32` asks for plain torch in place of the fast path, so here it is the CPU."""
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
        "cpu-fp32": True,
    }
    usable = [device for device, present in available.items() if present]
    if name != "auto" and name not in usable:
        raise EmpbotError(f"device {name!r} is not available here; use auto, {', '.join(usable)}")
    return torch.device(usable[0] if name == "auto" else name.removesuffix("-fp32"))


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is far slower than fp32, and fp16 overflows in T5."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))
