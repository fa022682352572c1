"""A cache back end for Django: set BACKEND to "memlease.django.MemleaseCache"."""

from ._backend import MemleaseCache

__all__ = ["MemleaseCache"]
