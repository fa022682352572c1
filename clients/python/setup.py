"""Builds the extension with the C++ library in it. library/ links to the library's sources."""

from glob import glob

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import setup

ParallelCompile(max=8).install()
setup(ext_modules=[Pybind11Extension(
    "memlease._native", sorted(glob("src/*.cpp") + glob("library/src/*.cpp")), cxx_std=20,
    depends=glob("src/*.hpp") + glob("library/src/*.hpp") + glob("library/include/*/*.hpp"),
    include_dirs=["library/include"], libraries=["ssl", "crypto"],
    define_macros=[("NDEBUG", None)])])
