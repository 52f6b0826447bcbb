"""Choosing a device on mocked machines."""

import os
import warnings

import pytest
import torch

from emolet import device
from emolet.config.study import Study
from emolet.device import select_device
from emolet.errors import InputError
from emolet.pipeline.estimates import Estimator
from emolet.pipeline.gpus import usable_gpus
from emolet.pipeline.plan import Plan

CUDA_13 = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120"


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """`gpus` are those that PyTorch sees, and `smi` is the script behind nvidia-smi."""

    def set_up(gpus=(), targets=CUDA_13, cuda="13.0", warning=None, smi=None, on_bus=False):
        def is_available():
            if warning:
                warnings.warn(warning, stacklevel=1)
            return bool(gpus)

        for name, mock in {
            "is_available": is_available,
            "device_count": lambda: len(gpus),
            "get_device_capability": lambda number: divmod(gpus[number], 10),
            "get_device_name": lambda number: "Tesla",
            "get_arch_list": targets.split,
            "set_device": lambda number: None,
        }.items():
            monkeypatch.setattr(torch.cuda, name, mock)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(device, "_PCI_DEVICES", tmp_path / "bus")
        (card := tmp_path / "bus/0000:01:00.0").mkdir(parents=True, exist_ok=True)
        (card / "vendor").write_text("0x10de\n" if on_bus else "0x8086\n")
        (card / "class").write_text("0x030200\n")
        if smi:
            (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{smi}\n")
            (tmp_path / "nvidia-smi").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    for variable in ("CUDA_VISIBLE_DEVICES", "SLURM_GPUS_ON_NODE"):
        monkeypatch.delenv(variable, raising=False)
    return set_up


@pytest.mark.parametrize(
    ("targets", "usable", "unusable"),
    [
        (CUDA_13, [75, 86, 89, 90, 103, 121, 130], [61, 70, 87, 110]),
        ("sm_86", [86, 89], [80, 90]),
        ("sm_70 compute_70", [70, 75, 90], [61]),
        ("sm_90a compute_90a sm_100f", [90, 100, 103], [91, 120]),
        ("", [35], []),
    ],
)
def test_a_gpu_is_used_only_if_pytorch_has_code_for_it(machine, targets, usable, unusable):
    for capability in usable + unusable:
        machine([capability], targets)
        assert select_device("auto").type == ("cuda" if capability in usable else "cpu"), capability


@pytest.mark.parametrize("cuda", ["13.0", "13.2"])
def test_machine_code_follows_pytorchs_own_table(machine, cuda):
    if not hasattr(torch.cuda, "DEVICE_REQUIREMENT_POST_JETSON_SBSA_UNIFICATION"):
        pytest.skip("this PyTorch has an older table")
    for built in torch.cuda.DEVICE_REQUIREMENT:
        machine(cuda=cuda)
        for gpu in torch.cuda.DEVICE_REQUIREMENT:
            assert device._runs_on(f"sm_{built}", gpu) == torch.cuda._code_compatible_with_device(gpu, built)


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"gpus": [70]}, "no kernels for the Tesla (compute capability 7.0)"),
        ({"cuda": None, "smi": "echo GPU 0: Tesla"}, "built without CUDA"),
        ({"warning": "The NVIDIA driver on your system is too old (found version 12020). Please"}, "too old"),
        ({"smi": "exit 18", "on_bus": True}, "update NVIDIA's driver"),
        ({"on_bus": True}, "update NVIDIA's driver"),
    ],
)
def test_an_unusable_gpu_is_named_with_the_cause_and_the_way_on(machine, capsys, monkeypatch, state, cause):
    machine(**state)
    assert select_device("cpu").type == "cpu" and not capsys.readouterr().err
    assert select_device("auto").type == "cpu"
    said = capsys.readouterr().err
    assert "running on the CPU" in said and cause in said and "pytorch.org" in said
    with pytest.raises(InputError) as refusal:
        select_device("cuda")
    assert cause in str(refusal.value)
    monkeypatch.setenv("SLURM_GPUS_ON_NODE", "1")
    with pytest.raises(InputError, match="SLURM job"):
        select_device("auto")


@pytest.mark.parametrize(
    ("state", "visible"),
    [
        ({}, "0"),
        ({"cuda": None}, "0"),
        ({"smi": "exit 6", "on_bus": True}, "0"),
        ({"smi": "echo GPU 0: Tesla"}, ""),
        ({"smi": "echo GPU 0: Tesla"}, "-1"),
    ],
)
def test_without_a_gpu_to_use_nothing_is_said(machine, capsys, monkeypatch, state, visible):
    machine(**state)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert select_device("auto").type == "cpu" and not capsys.readouterr().err


@pytest.mark.parametrize(("gpus", "pool"), [([61, 90, 90], "5,6"), ([70, 70, 70], ""), ([90] * 3, "4,5,6")])
def test_a_run_shares_out_only_the_usable_gpus(machine, capsys, monkeypatch, gpus, pool):
    machine(gpus)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6")
    assert ",".join(usable_gpus("auto")) == pool
    assert ("no kernels" in capsys.readouterr().err) == (min(gpus) < 75)


def test_an_old_first_gpu_is_passed_over(machine):
    machine([61, 90])
    assert select_device("cuda") == torch.device("cuda", 1)


def test_plan_leaves_cuda_to_the_processes_that_it_forks(machine, monkeypatch):
    machine([90])
    parent = os.getpid()
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (7 if os.getpid() == parent else 9, 0))
    assert Estimator(Study(), Plan()).device == "cuda"
