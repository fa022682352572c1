"""What is shipped works outside the checkout."""

import os
import pathlib
import shutil
import socket
import subprocess

import pytest

from tool_support import program

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(program("memleased")).parents[1]


def run(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    """The folder that the Debian package was unpacked into."""
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob("memlease_*.deb")
    assert "libssl" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def build_and_run_example(folder, port, *cmake_flags):
    run("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", *cmake_flags)
    run("cmake", "--build", folder / "build", "--parallel", "2")
    printed = run(folder / "build/look_aside", f"127.0.0.1:{port}")
    assert printed.endswith("name: second, database reads so far: 2\n")


def test_the_deb_serves_with_its_own_config_and_tells_systemd(deb, serve, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(30)
        port = serve(deb / "usr/bin/memleased", "--config", deb / "usr/share/memlease/cache.conf",
                     env={"NOTIFY_SOCKET": manager.getsockname()})
        assert manager.recv(100) == b"READY=1"
    tool = [deb / "usr/bin/memlease", "-s", f"127.0.0.1:{port}"]
    run(*tool, "set", "key", "packaged")
    assert run(*tool, "get", "key").strip() == "packaged"
    assert "ExecStart=/usr/bin/memleased " in (
        deb / "usr/lib/systemd/system/memleased.service").read_text()


def test_the_unit_verifies_and_the_man_pages_render(prefix):
    pages = {**os.environ, "MANPATH": str(prefix / "share/man")}
    for unit in ("memleased.service", "memlease-invalidator.service"):
        assert run("systemd-analyze", "verify", prefix / "lib/systemd/system" / unit,
                   env=pages) == ""
    assert "--auto-lease" in run("man", "memleased", env=pages)
    assert "--hold-off" in run("man", "memlease", env=pages)


def test_nothing_is_built_for_this_processor_alone():
    assert "-march" not in (BUILD / "compile_commands.json").read_text()


def test_an_outside_project_builds_by_find_package(prefix, serve, tmp_path):
    project = shutil.copytree(ROOT / "examples/cpp", tmp_path / "project")
    build_and_run_example(project, serve(prefix / "bin/memleased"), f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_an_outside_project_builds_by_fetch_content(serve, tmp_path):
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(outside LANGUAGES CXX)
        include(FetchContent)
        FetchContent_Declare(memlease GIT_REPOSITORY {ROOT.as_uri()} GIT_TAG {commit})
        FetchContent_MakeAvailable(memlease)
        add_executable(look_aside {ROOT}/examples/cpp/look_aside.cpp)
        target_link_libraries(look_aside PRIVATE memlease::client)""")
    build_and_run_example(tmp_path, serve(program("memleased")))
