"""Each way of installing gives an extension that works outside the checkout."""

import json
import shutil

import pytest

from php_support import BUILD, EXTENSION, PHP, ROOT, run

USE = """echo (new Memlease\\Client([$argv[1]], ['timeout_ms' => 30000]))
             ->getOrFill('k', 0, fn () => phpversion('memlease'));"""


@pytest.fixture
def assert_works(start):
    def check(extension):
        server = start()
        version = run("php", "-n", "-d", f"extension={extension}", "-r", USE, server.address)
        assert f"memlease_version {version}\r\n".encode() in server.ask(b"stats\r\n", b"END\r\n")
        assert server.get(b"k") == version.encode()

    return check


def phpize(folder, *settings):
    run("phpize", cwd=folder)
    run("./configure", "CXXFLAGS=-O0", *settings, cwd=folder)
    run("make", "-j2", cwd=folder)
    return folder / "modules/memlease.so"


def test_phpize_builds_it_where_pie_is_told_to(tmp_path, assert_works):
    for part in "clients/php", "include", "src/client":
        shutil.copytree(ROOT / part, tmp_path / part)
    package = json.loads((ROOT / "composer.json").read_text())
    assert_works(phpize(tmp_path / package["php-ext"]["build-path"]))


def test_phpize_builds_the_folder_alone_on_an_installed_library(tmp_path, assert_works):
    headers = shutil.copytree(ROOT / "include", tmp_path / "include")
    shutil.copy(BUILD / "src/client/libmemlease_client.a", tmp_path)
    folder = shutil.copytree(PHP, tmp_path / "extension")
    assert_works(phpize(folder, f"CPPFLAGS=-I{headers}", f"LDFLAGS=-L{tmp_path}"))


def test_the_debian_package_holds_the_extension_and_the_composer_package(tmp_path, assert_works):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path,
        "-D", "CPACK_COMPONENTS_ALL=php")
    (deb,) = tmp_path.glob("php-memlease_*.deb")
    assert "phpapi-" in run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-deb", "--raw-extract", deb, tmp_path / "root")
    assert (tmp_path / ("root" + (tmp_path / "root/DEBIAN/conffiles").read_text().strip())).exists()
    assert_works(f"{tmp_path}/root{run('php-config', '--extension-dir').strip()}/memlease.so")

    version = run("php", *EXTENSION, "-r", "echo phpversion('memlease');")
    site = tmp_path / "site"
    site.mkdir()
    (site / "composer.json").write_text(json.dumps({
        "repositories": [{"type": "path", "url": f"{tmp_path}/root/usr/share/memlease/composer"},
                         {"packagist.org": False}],
        "replace": {"psr/cache": "1.0.1", "psr/simple-cache": "1.0.1"}}))
    run("php", *EXTENSION, shutil.which("composer"), "require", f"memlease/cache:{version}", "-n",
        cwd=site, env={"COMPOSER_HOME": str(tmp_path / "home"), "COMPOSER_DISABLE_NETWORK": "1"})
    run("php", *EXTENSION, "-r", """require 'vendor/autoload.php'; require 'Psr/Cache/autoload.php';
        new Memlease\\Psr\\CachePool(new Memlease\\Client(['127.0.0.1']));""", cwd=site)


def test_the_extension_has_the_signatures_of_its_stub():
    listing = """foreach ([Memlease\\Client::class, Memlease\\Lease::class] as $class) {
                     foreach ((new ReflectionClass($class))->getMethods() as $method) {
                         echo $method->name, implode($method->getParameters()),
                              $method->getReturnType(), "\\n";
                     }
                 }"""
    stub = run("php", "-n", "-r", f"require '{PHP}/memlease.stub.php'; {listing}")
    assert run("php", "-n", *EXTENSION, "-r", listing).replace("= null", "= NULL") == stub
