"""Choosing the device, and making it reproducible."""

import os
import re
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import torch

from emolet.errors import InputError

_BUILDS = "https://pytorch.org/get-started/locally/"
_PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA_VENDOR, _DISPLAY_CLASS = "0x10de", "0x03"
_NO_DEVICES_FOUND = 6  # The exit status of nvidia-smi.
# Jetson boards, which run no code for other GPUs. From CUDA 13.2 on, the first two do.
_JETSONS = (72, 87, 53, 62, 101)


def select_device(name: str) -> torch.device:
    """`auto`, `cpu` or `cuda`. `auto` says so if it passes over a GPU; `cuda` never ends on the CPU."""
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"device must be auto, cpu or cuda, not {name!r}")
    if name == "cpu":
        return torch.device("cpu")
    usable, problem = find_gpus()
    if usable and not problem:
        return torch.device("cuda")
    if usable:
        print(f"warning: using only GPU {', '.join(map(str, usable))}. {problem}", file=sys.stderr)
        torch.cuda.set_device(usable[0])
        return torch.device("cuda", usable[0])
    if name == "cuda":
        cause = problem or "PyTorch finds no GPU."
        raise InputError(f"device is cuda, but no CUDA device can be used. {cause} Or set device to cpu.")
    # Nobody watches the console of a cluster job, and it would hold a GPU while it crawls on the CPU.
    if problem and "SLURM_GPUS_ON_NODE" in os.environ:
        raise InputError(f"the GPU of this SLURM job cannot be used. {problem} Or set device to cpu.")
    if problem:
        print(f"warning: running on the CPU. {problem} Or set device to cpu.", file=sys.stderr)
    return torch.device("cpu")


def find_gpus() -> tuple[list[int], str]:
    """The numbers of the usable GPUs, and why any others are not. It starts CUDA, which a fork loses."""
    # PyTorch only warns of these faults, and goes on.
    with warnings.catch_warnings(record=True, action="always") as caught:
        if not torch.cuda.is_available():
            return [], _why_unavailable([str(one.message) for one in caught if one.category is UserWarning])
        try:
            problems = [_lacking_kernels(number) for number in range(torch.cuda.device_count())]
        except RuntimeError as error:
            return [], _driver_problem(str(error))
    usable = [number for number, problem in enumerate(problems) if not problem]
    return usable, " ".join(dict.fromkeys(filter(None, problems)))


def _lacking_kernels(number: int) -> str:
    targets = torch.cuda.get_arch_list()
    if torch.version.hip or not targets:  # PyTorch checks nothing in these cases either.
        return ""
    major, minor = torch.cuda.get_device_capability(number)
    if any(_runs_on(target, 10 * major + minor) for target in targets):
        return ""
    return (
        f"PyTorch {torch.__version__} has no kernels for the {torch.cuda.get_device_name(number)} "
        f"(compute capability {major}.{minor}), only for {', '.join(targets)}. Install a build that has, "
        f"from {_BUILDS}; those for CUDA 12.6 cover 5.0 to 9.0."
    )


def _runs_on(target: str, capability: int) -> bool:
    """Whether code for a target such as `sm_86`, `sm_90a` or `compute_120` runs on this GPU.

    Machine code (`sm`) follows PyTorch's private table `torch.cuda.DEVICE_REQUIREMENT`. PTX (`compute`) is
    compiled by the driver for any later GPU, unless it is for one architecture (`a`) or family (`f`).
    """
    if not (found := re.fullmatch(r"(sm|compute)_(\d+)([af]?)", target)):
        return True  # An unknown kind of target is no reason to refuse a GPU.
    kind, built, scope = found[1], int(found[2]), found[3]
    if kind == "compute" and not scope:
        return capability >= built
    unified = tuple(map(int, (torch.version.cuda or "0").split("."))) >= (13, 2)
    if scope == "a" or built in _JETSONS or capability in (_JETSONS[2:] if unified else _JETSONS):
        return capability == built or {capability, built} == {101, 110}  # 10.1 was renamed to 11.0.
    return capability // 10 == built // 10 and capability >= built


def _why_unavailable(warned: list[str]) -> str:
    """Empty if there is no GPU, or if the user hides them all."""
    if os.environ.get("CUDA_VISIBLE_DEVICES", "0").strip()[:1] in ("", "-"):
        return ""
    if warned:
        return _driver_problem(warned[0])
    if not _has_nvidia_gpu():
        return ""
    if torch.version.cuda is None:
        return (
            f"This machine has an NVIDIA GPU, but PyTorch {torch.__version__} was built without CUDA. "
            f"Install a CUDA build from {_BUILDS}."
        )
    return _driver_problem("it finds none; see also CUDA_VISIBLE_DEVICES, and a container's access to GPUs")


def _driver_problem(reason: str) -> str:
    reason = re.split(r"\n|\. | \(Triggered", reason.strip())[0]
    return (
        f"PyTorch {torch.__version__} cannot start this machine's GPU ({reason}). If nvidia-smi fails or "
        f"shows a CUDA version below {torch.version.cuda}, update NVIDIA's driver, or install a build for "
        f"an older CUDA from {_BUILDS}."
    )


def _has_nvidia_gpu() -> bool:
    """Without PyTorch's help. The driver knows which GPUs a job may use; if it is broken, the bus tells."""
    try:
        if shutil.which("nvidia-smi"):
            status = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=10, check=False)
            if status.returncode in (0, _NO_DEVICES_FOUND):
                return status.returncode == 0 and status.stdout.strip() not in (b"", b"No devices found.")
        return any(
            (device / "vendor").read_text().startswith(_NVIDIA_VENDOR)
            and (device / "class").read_text().startswith(_DISPLAY_CLASS)
            for device in _PCI_DEVICES.glob("*")
        )
    except subprocess.TimeoutExpired:
        return True
    except OSError:
        return False


def make_reproducible(device: torch.device) -> torch.device:
    """Set up the whole process for exact repeats. A CPU needs nothing for that."""
    if device.type != "cuda":
        return device
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    # cuDNN would otherwise round float32 to 10 bits, in evaluation too.
    torch.backends.cudnn.allow_tf32 = False
    return device


def seed_torch(seed: int, device: torch.device) -> None:
    """Seed only the generator in use: `torch.manual_seed` takes as long as a small step does."""
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)
    else:
        torch.default_generator.manual_seed(seed)


def training_dtype(device: torch.device, mixed_precision: bool) -> torch.dtype:
    """bfloat16 has the range of float32; older GPUs have only float16, which needs loss scaling."""
    if device.type != "cuda" or not mixed_precision:
        return torch.float32
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
