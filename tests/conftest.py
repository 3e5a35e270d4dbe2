"""Heads and rigs that many tests share. A fit takes seconds, so each is made once. Treat them as read-only."""

import pytest

import autorig
from autorig.synthetic import scan_like_head
from tests.humanoid import humanoid
from tests.scans import TRIANGLES, write_scan


@pytest.fixture(scope="session")
def head():
    """A coloured scan, upright and in cm."""
    return scan_like_head(1, triangles=TRIANGLES, posed=False)


@pytest.fixture(scope="session")
def head_file(head, tmp_path_factory):
    """`head` as OBJ, with five clicks that are 1 mm off beside it."""
    return write_scan(tmp_path_factory.mktemp("head"), head.mesh, head.clicks(0.1))


@pytest.fixture(scope="session")
def template_rig(head_file):
    return autorig.fit(head_file, mesh="template")


@pytest.fixture(scope="session")
def own_rig(head_file):
    return autorig.fit(head_file)


@pytest.fixture(scope="session", params=["template_rig", "own_rig"])
def either_rig(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def rig_folder(template_rig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "rig"
    autorig.save(template_rig, folder)
    return folder


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """The digests of what the tests write stay out of the user's own state folder."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def hero_file(head, tmp_path_factory):
    """`head` on a skinned body, as GLB."""
    path = tmp_path_factory.mktemp("hero") / "hero.glb"
    humanoid(head.mesh).write(path)
    return path


@pytest.fixture(scope="session")
def hero_rig(hero_file):
    return autorig.fit(hero_file)
