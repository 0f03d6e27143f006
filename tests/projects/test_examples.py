"""Every example is built from its committed lock, in a copy, and run."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

from envbuild.cache import Cache
from envbuild.lock.file import read_lock
from envbuild.lock.inputs import is_current
from envbuild.profile.reader import read_profile
from tests.support.caches import make_room

EXAMPLES = Path(__file__).parents[2] / "examples"
CUDA_11_8 = {  # but for cupti, whose file is named after its minor version
    "cuda-runtime": "11.8.89",
    "cuda-nvrtc": "11.8.89",
    "cublas": "11.11.3.6",
    "curand": "10.3.0.86",
    "cusolver": "11.4.1.48",
    "cusparse": "11.7.5.86",
    "nvtx": "11.8.86",
}
slow = pytest.mark.slow


@pytest.fixture
def example(tmp_path):
    make_room(Cache.default())  # together, their stacks and toolkits fill a disk

    def copy(name):
        return shutil.copytree(EXAMPLES / name, tmp_path / name, symlinks=True) / "profile.yaml"

    return copy


def results(envbuild, profile, *names, code=0):
    """The status and detail of each of these tests, on the CPU if it has a part there."""
    result = envbuild("test", profile, "--locked", "--json", *(f"--only={name}" for name in names))
    assert result.returncode == code, result.stderr + result.stdout
    tests = json.loads(result.stdout)["images"][0]["tests"]
    return {test["name"]: (test["status"], test["detail"]) for test in reversed(tests)}


@pytest.mark.parametrize("name", ["cuda-extension", "libtorch-app", "opencv", "sentiment"])
def test_the_lock_is_current(name):
    profile = read_profile(EXAMPLES / name / "profile.yaml")
    assert is_current(profile, read_lock(profile.lock_path))


@slow
def test_opencv(envbuild, example):
    profile = example("opencv")
    assert results(envbuild, profile, "basics", "boxes")["boxes"][0] == "passed"
    assert envbuild("run", profile).stdout == "4 outlines, 2 rings\n"


@slow
def test_libtorch_app(envbuild, example):
    result = envbuild("run", example("libtorch-app"), "--locked", "--gpus=none")
    assert result.stdout == "y = 3.00x + 1.00 on cpu\n", result.stderr


@slow
def test_cuda_extension(envbuild, example):
    profile = example("cuda-extension")
    found = results(envbuild, profile, "basics", "saxpy", "gpu-targets")
    assert found["saxpy"][0] == "passed"
    assert found["gpu-targets"][0] in ("checked", "passed")
    script = "python -m saxpy.check cpu && test ! -e /opt/cuda"
    result = envbuild("run", profile, "--", "sh", "-c", script, cwd=profile.parent)
    assert (result.returncode, result.stdout) == (0, "saxpy agrees with torch on cpu\n"), result.stderr


@slow
def test_an_extension_for_another_gpu_fails_gpu_targets(envbuild, example):
    profile = example("cuda-extension")
    profile.write_text(profile.read_text() + 'env: {TORCH_CUDA_ARCH_LIST: "7.0"}\n')
    status, detail = results(envbuild, profile, "gpu-targets", code=1)["gpu-targets"]
    assert status == "failed"
    assert "saxpy" in detail and "sm_70" in detail


@slow
def test_a_runtime_toolkit_stays_in_the_image(envbuild, example):
    profile = example("libtorch-app")
    profile.write_text(profile.read_text().partition("setup:")[0].replace("toolkit: build", "toolkit: runtime"))
    source = "#include <cublas_v2.h>\n__global__ void k() {}\nint main() { return !cublasGetStatusName({}); }"
    script = (
        "cd /tmp && cat >k.cu && nvcc -arch=sm_86 k.cu -lcublas && ./a.out && echo $CUDA_HOME $TORCH_CUDA_ARCH_LIST"
    )
    result = envbuild("run", profile, "--locked", "--", "sh", "-c", script, stdin=source)
    assert result.stdout == "/opt/cuda 8.6\n", result.stderr


@slow
def test_sentiment(example):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--locked", f"--publish=127.0.0.1:{port}:8000", *(f"--env={n}" for n in os.environ if n.startswith("HF_"))]
    command = [sys.executable, "-m", "envbuild", "run", example("sentiment"), *flags]
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)

    def label(text):
        while server.poll() is None:
            try:
                with urllib.request.urlopen(f"http://127.0.0.1:{port}", text.encode()) as answer:
                    return json.load(answer)["label"]
            except OSError:
                time.sleep(0.5)
        pytest.fail(f"the server ended with {server.returncode}")

    try:
        assert [label("What a fine day."), label("This is dreadful.")] == ["POSITIVE", "NEGATIVE"]
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGINT)
        server.wait()


@slow
def test_the_extension_compiles_against_cuda_11(envbuild, example):
    """PyPI's torch 2.0.1, which was compiled by 11.7, with the compiler, headers and libraries of CUDA 11.8."""
    profile = example("cuda-extension")
    profile.with_name("cuda-extension.lock").unlink()
    keys = profile.read_text().replace("2.1.2", "2.0.1").replace("12.1", "11.7").replace("[A10]", "[T4, A100]")
    keys += "overrides:\n" + "".join(f"  - nvidia-{name}-cu11=={version}\n" for name, version in CUDA_11_8.items())
    listing = "cuobjdump --list-elf $(find /opt/built -name '_C*.so') >/kernels && nvcc --version >>/kernels"
    profile.write_text(f"{keys}setup:\n  - run: {listing}\n")
    script = "python -m saxpy.check cpu && test ! -e /opt/cuda && grep -o -e 'sm_[0-9]*' -e 'release [0-9.]*' /kernels"
    result = envbuild("run", profile, "--gpus=none", "--", "sh", "-c", script, cwd=profile.parent)
    expected = ["saxpy agrees with torch on cpu", "sm_75", "sm_80", "release 11.8"]
    assert result.stdout.splitlines() == expected, result.stderr
