"""The code in docs/python.md and docs/django.md."""

import pathlib
import re
import subprocess
import sys

DOCS = pathlib.Path(__file__).resolve().parents[3] / "docs"


def blocks(page, server):
    text = (DOCS / page).read_text().replace("127.0.0.1:11211", server.address)
    return re.findall(r"(?s)```python\n(.*?)```", text)


def test_the_python_page(server):
    subprocess.run([sys.executable, "-c", "\n".join(blocks("python.md", server))], check=True)
    assert server.get(b"user:8:name") == b"Grace"


def test_the_django_page(server, tmp_path):
    subprocess.run([sys.executable, "-m", "django", "startproject", "shop", tmp_path], check=True)
    for block in blocks("django.md", server):
        with open(tmp_path / "shop" / block.split()[1], "a") as file:
            file.write(block)
    (tmp_path / "shop/urls.py").write_text("""if True:
        from django.urls import path
        from . import views
        urlpatterns = [path("<int:pk>", views.name), path("<int:pk>/rename", views.rename)]""")
    for command in ["migrate"], ["shell", "-c", """if True:
            from django.contrib.auth.models import Group
            from django.test import Client
            browser = Client(HTTP_HOST="localhost")
            Group.objects.create(pk=1, name="old")
            assert browser.get("/1").content == b"old"
            browser.post("/1/rename", {"name": "new"})
            assert browser.get("/1").content == b"new"
            """]:
        subprocess.run([sys.executable, "manage.py", *command], cwd=tmp_path, check=True)
    assert server.get(b":1:group:1") == b"new"
