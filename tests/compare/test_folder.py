"""The command's own copy of the working folder, and the results that need no torch."""

import json
import sys

import pytest

from envbuild.guest.recorder import view

HERE = ("here", "--python", sys.executable)
RESUME = """
import os, sys
steps = int(open("last.txt").read()) + 1
open(sys.argv[1], "w").write(str(steps))
os.remove("keep/old.txt")
print("steps", steps, open("../data/value").read())
"""


@pytest.fixture
def folder(tmp_path):
    for name, text in {"work/last.txt": "1", "work/keep/old.txt": "", "data/value": "0.5"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "work/link.txt").symlink_to(tmp_path / "work/last.txt")
    return tmp_path / "work"


@pytest.mark.parametrize("target", ["last.txt", "link.txt", "{folder}/last.txt"])
def test_a_run_neither_harms_the_folder_nor_feeds_the_other_side(envbuild, folder, target):
    command = ("python", "-c", RESUME, target.format(folder=folder))
    result = envbuild("compare", "here", *HERE, "--json", "--", *command, cwd=folder)
    document = json.loads(result.stdout)
    assert (document["verdict"], document["coverage"]["files"]) == ("same", ["last.txt"])
    assert (folder / "last.txt").read_text() == "1" and (folder / "keep/old.txt").exists()


def test_only_checkpoints_are_copied_whatever_their_size(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(view, "MOST_BYTES", 10)
    for name in ("last.pt", "images.tar"):
        (folder / name).write_bytes(bytes(100))
    assert view.View(str(folder), str(tmp_path / "root")).shared == ["images.tar"]


def test_two_recordings_are_compared_with_no_run(envbuild, folder):
    script = "import os; print('loss 0.1234 seed', os.environ['SEED'])"
    for name, seed in (("a.rec", 1), ("b.rec", 2)):
        recorded = envbuild("record", *HERE, "-e", f"SEED={seed}", "-o", name, "--", "python", "-c", script, cwd=folder)
        assert recorded.returncode == 0, recorded.stderr
    result = envbuild("compare", "a.rec", "b.rec", cwd=folder)
    assert result.returncode == 1
    assert 'different: the output has 2 in B and 1 in A, in "loss 0.1234 seed 1"' in result.stdout
    assert envbuild("compare", "a.rec", "b.rec", "--result", "loss", cwd=folder).returncode == 0


def test_a_command_that_fails_at_once_is_not_blamed_on_an_old_recording(envbuild, folder):
    result = envbuild("compare", "here", *HERE, "--json", "--", "python", "-c", "import absent", cwd=folder)
    document = json.loads(result.stdout)
    assert (document["verdict"], document["coverage"]["unseen"]) == ("inconclusive", [])
