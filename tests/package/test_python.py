"""The Python package installs and works outside the checkout."""

import os
import pathlib
import re
import subprocess
import sys

import pytest

from tool_support import program

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(program("memleased")).parents[1]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]


def check_installed(folder, port):
    subprocess.run([sys.executable, "-c", f"""if True:
        import memlease, memlease.django
        assert memlease.__file__.startswith({str(folder)!r})
        client = memlease.Client(["127.0.0.1:{port}"], timeout=30)
        assert client.get_or_fill("k", 60, lambda: [1]) == client.get("k") == [1]"""],
                   env={"PYTHONPATH": folder}, cwd="/", check=True)
    assert (folder / "memlease/py.typed").exists() and (folder / "memlease/_native.pyi").exists()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_git_url_builds_a_wheel_that_installs(serve, tmp_path):
    commit = subprocess.check_output(["git", "-C", ROOT, "rev-parse", "HEAD"], text=True).strip()
    subprocess.run([*PIP, "wheel", "--no-index", "--no-build-isolation", "--no-cache-dir",
                    f"git+{ROOT.as_uri()}@{commit}#subdirectory=clients/python"],
                   env={**os.environ, "CFLAGS": "-O0"}, cwd=tmp_path, check=True)
    version = re.search(r"memlease VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    (wheel,) = tmp_path.glob(f"memlease-{version}-*.whl")
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", "--no-index", "--target", site, wheel], check=True)
    check_installed(site, serve(program("memleased")))


def test_the_deb(serve, tmp_path):
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path,
                    "-D", "CPACK_COMPONENTS_ALL=python"], check=True)
    (package,) = tmp_path.glob("python3-memlease_*.deb")
    needs = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert "python3 (>=" in needs and "libssl" in needs
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path / "root"], check=True)
    check_installed(tmp_path / "root/usr/lib/python3/dist-packages", serve(program("memleased")))
