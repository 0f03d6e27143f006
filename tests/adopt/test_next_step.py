"""The command that adopt suggests at its end."""

import subprocess
import sys

import pytest

from envbuild.cli.show.adoption import python_command


@pytest.mark.parametrize("script", ["tools/train.py", "tagger/__main__.py", "src/tagger/cli/__main__.py"])
def test_the_suggested_command_starts_the_script(project, script):
    source = "print('started')" if script.endswith("train.py") else "from . import words"
    folder = project(
        {script: source, script.replace("__main__", "words").replace("train", "words"): "print('started')"}
    )
    _, *arguments = python_command([script, "other.py"])
    ran = subprocess.run([sys.executable, *arguments], cwd=folder, env={"PYTHONPATH": "src"}, capture_output=True)
    assert ran.stdout == b"started\n"


@pytest.mark.parametrize("root", ["src", "lib", "python"])
def test_a_package_is_named_as_the_imports_test_named_it(root):
    assert python_command([f"{root}/tagger/__main__.py"]) == ["python", "-m", "tagger"]
