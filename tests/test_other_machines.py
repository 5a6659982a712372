"""GPUs, drivers and systems that the tests can only imitate."""

import os
from unittest.mock import Mock

import pytest
import torch

from dlzoo import DlzooError
from dlzoo.reporting import console
from dlzoo.runtime import distributed, memory
from dlzoo.runtime.device import choose_device
from dlzoo.sweeps import launching, workers
from dlzoo.sweeps.launching import Launcher

OLD, NEW = (6, 1), (8, 6)


@pytest.fixture
def machine(monkeypatch):
    """Gives it GPUs of these capabilities, and returns the list of those that get taken."""

    def having(*gpus, driver_works=True):
        taken = []
        imitations = {
            "is_available": lambda: driver_works,
            "device_count": lambda: len(gpus),
            "get_device_capability": gpus.__getitem__,
            "get_arch_list": lambda: ["sm_75", "sm_80", "sm_90a", "compute_120"],
            "current_device": lambda: taken[-1] if taken else 0,
            "set_device": taken.append,
        }
        for name, imitation in imitations.items():
            monkeypatch.setattr(torch.cuda, name, imitation)
        return taken

    return having


@pytest.mark.parametrize(
    ("gpus", "expected"),
    [
        ([OLD], "cpu"),
        ([(7, 0)], "cpu"),
        ([(10, 0)], "cpu"),
        ([OLD, NEW], "cuda:1"),
        ([(13, 0), NEW], "cuda:0"),
    ],
)
def test_auto_takes_only_a_gpu_that_torch_has_kernels_for(machine, gpus, expected):
    machine(*gpus)
    assert choose_device("auto") == torch.device(expected)


def test_a_gpu_that_is_named_must_work(machine):
    machine(NEW, NEW, OLD).append(1)
    assert choose_device("auto") == torch.device("cuda:1")
    assert choose_device("cuda:0") == torch.device("cuda:0")
    for name in ("cuda:2", "cuda:3"):
        with pytest.raises(DlzooError, match="can run on cuda:0, cuda:1"):
            choose_device(name)


def test_each_worker_takes_a_working_gpu_of_its_own(machine, tmp_path):
    taken = machine(NEW, OLD, NEW)
    places = [workers.take_gpu(tmp_path) for _ in range(3)]
    places[1].release()  # as when its worker dies
    workers.take_gpu(tmp_path)
    assert taken == [0, 2, 0, 2]


@pytest.mark.parametrize(
    ("device", "driver_works", "count", "gpus_taken"),
    [("auto", True, 2, [0]), ("auto", False, 5, []), ("cpu", True, 5, [])],
)
def test_workers_leave_alone_the_gpus_that_they_will_not_use(
    machine, monkeypatch, tmp_path, device, driver_works, count, gpus_taken
):
    taken = machine(NEW, NEW, driver_works=driver_works)
    monkeypatch.setattr(launching, "_cores", lambda: 5)
    launcher = Launcher("joblib", None, []).for_device(device)
    workers.join.__wrapped__(workers.WorkerPool(tmp_path, 0, launcher.wants_gpus, None))
    assert (launcher.at_once(100), taken) == (count, gpus_taken)


@pytest.mark.parametrize("visible", [None, "2,3", ""])
def test_a_local_submitit_job_sees_the_gpus_that_its_launcher_sees(
    machine, monkeypatch, tmp_path, visible
):
    machine()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # as submitit starts it
    workers.join.__wrapped__(workers.WorkerPool(tmp_path, 0, True, visible))
    assert os.environ.get("CUDA_VISIBLE_DEVICES") == visible


@pytest.mark.parametrize(
    ("device", "setting", "warnings"),
    [("auto", "partition=gpu", 1), ("auto", "gpus_per_node=1", 0), ("cpu", "partition=a", 0)],
)
def test_slurm_jobs_never_go_without_a_gpu_in_silence(device, setting, warnings):
    with console.remembering() as messages:
        Launcher("submitit_slurm", None, [f"hydra.launcher.{setting}"]).for_device(device)
    assert len(messages) == warnings


@pytest.mark.parametrize(
    ("driver_works", "has_nccl", "backend", "gpus_taken"),
    [
        (True, True, "cpu:gloo,cuda:nccl", [2]),
        (True, False, "gloo", [2]),
        (False, True, "gloo", []),
    ],
)
def test_ranks_use_nccl_only_where_it_can_work(
    machine, monkeypatch, driver_works, has_nccl, backend, gpus_taken
):
    taken = machine(NEW, OLD, NEW, driver_works=driver_works)
    for name in ("TORCHELASTIC_RUN_ID", "WORLD_SIZE", "LOCAL_WORLD_SIZE"):
        monkeypatch.setenv(name, "2")
    monkeypatch.setenv("LOCAL_RANK", "1")
    monkeypatch.setattr(distributed, "atexit", Mock())
    monkeypatch.setattr(distributed, "dist", imitation := Mock())
    imitation.is_initialized.return_value = False
    imitation.is_nccl_available.return_value = has_nccl
    imitation.rendezvous.return_value = iter([(None, 1, 2)])
    with distributed.joined():
        assert (imitation.init_process_group.call_args.args, taken) == ((backend,), gpus_taken)


def test_a_shortage_of_memory_is_recognised_in_windows_words():
    shortage = pytest.raises(memory.OutOfMemory, match="Memory ran out here")
    with shortage, memory.explaining_shortage("here", "Use less."):
        raise RuntimeError("DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes.")
