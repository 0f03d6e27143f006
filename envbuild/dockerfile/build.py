"""Has the engine build the rendered Dockerfile.

envbuild fetches every locked file itself and puts it into the context, so the engine needs no login, and the
build works offline.
"""

import os
import shutil
import tempfile
from pathlib import Path

from envbuild import layout
from envbuild.catalog.bases import CODENAMES
from envbuild.conda.apart import stage_apart
from envbuild.dockerfile.folder import Files, write_folder
from envbuild.dockerfile.lists import file_name
from envbuild.dockerfile.render import all_wheels
from envbuild.dockerfile.steps import SOURCES
from envbuild.image.debian import apt_sources
from envbuild.image.store import LayerStore
from envbuild.lock.model import Lock
from envbuild.lock.trees import source_tree
from envbuild.profile.model import Profile, Run
from envbuild.profile.secrets import secret_values
from envbuild.progress import Step
from envbuild.recipe.listing import ChangedError, see
from envbuild.recipe.toolchain import TOOLKIT
from envbuild.recipe.user_files import UserFiles


def build(
    store: LayerStore,
    profile: Profile,
    lock: Lock,
    files: Files,
    seen: UserFiles,
    base_reference: str,
    reference: str,
    step: Step,
) -> None:
    """`base_reference` is the lock's base, loaded in the engine."""
    toolkit_debs = lock.toolkit if lock.has_debian_toolkit else ()
    prefixes = {layout.PREFIX: (*lock.interpreter, *lock.conda), TOOLKIT: () if toolkit_debs else lock.toolkit}
    wanted = (*prefixes[layout.PREFIX], *lock.toolkit, *all_wheels(lock), *lock.system)
    wanted += tuple(file for model in lock.models for file in model.files)
    paths = dict(zip(wanted, store.fetch(wanted, step), strict=True))
    files = {name: file for name, file in files.items() if not name.startswith("builder/downloads/")}
    if any(isinstance(entry, Run) for entry in profile.setup):
        files |= _network_files(store, lock)

    with store.workspace.cache.scratch() as context, tempfile.TemporaryDirectory() as private:
        write_context(files, seen, context)
        staged = context / "builder/staged"
        for prefix, packages in prefixes.items():
            if packages:
                stage_apart({package.filename: paths[package] for package in packages}, staged / prefix[1:], prefix)
        for wheel in all_wheels(lock):
            _link(paths[wheel], context / "builder/downloads" / file_name(wheel))
        for deb in toolkit_debs:
            _link(paths[deb], context / f"builder/downloads/toolkit/{deb.name}.deb")
        for deb in lock.system:
            _link(paths[deb], context / "system/downloads" / f"{deb.sha256}.deb")
        for number, model in enumerate(lock.models, 1):
            for file in model.files:
                _link(paths[file], context / f"models/{number}/downloads/{file.sha256}")
        for source in (source for source in lock.sources if source.kind != "folder"):
            tree = source_tree(source, store.fetcher, store.workspace.network, store.workspace.cache, profile.folder)
            shutil.copytree(tree, staged / SOURCES[1:] / source.name / "tree", symlinks=True)
        bases = {"BASE": base_reference, "BUILDER_BASE": base_reference}
        store.workspace.engine.build(context, reference, bases, _secret_files(profile, Path(private)))


def _secret_files(profile: Profile, folder: Path) -> dict[str, Path]:
    """For the engine to mount. `folder` is outside the context, and only this user may enter it."""
    values = secret_values(profile)
    for name, value in values.items():
        (folder / name).write_bytes(value)
    return {name: folder / name for name in values}


def write_context(files: Files, seen: UserFiles, context: Path) -> None:
    """The image is named after the user's files as they were seen, so each copy is held to that."""
    by_path = {file.path: file for listing in seen.listings() for file in listing.values()}
    write_folder(files, context)
    for name, (_, content) in files.items():
        if isinstance(content, Path) and (file := by_path.get(content)):
            if see(context / name) != file:
                raise ChangedError(content)
            date = file.dated_entry(name).mtime
            os.utime(context / name, (date, date), follow_symlinks=False)


def _network_files(store: LayerStore, lock: Lock) -> Files:
    """This machine's CA and Debian mirror, for `run:` steps."""
    settings = store.workspace.network.settings
    files: Files = {"steps/ca.crt": (0o644, settings.ca_file)} if settings.ca_file else {}
    if codename := CODENAMES.get(lock.base.name):
        sources = apt_sources(codename, settings.debian, settings.debian_security)
        files["steps/apt/debian.sources"] = (0o644, sources)
    return files


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:  # another user's file, or a file system without hard links
        shutil.copyfile(source, target)
