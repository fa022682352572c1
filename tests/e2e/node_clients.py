"""Node's two usual memcached clients, from npm."""

import json
import pathlib

from servers import MEMLEASED, output_of

PACKAGES = "memjs@1.3.2", "memcached@2.2.2"
FOLDER = pathlib.Path(MEMLEASED).parents[1] / "node"


def look_aside(library, daemon, seconds):
    if not (FOLDER / "node_modules" / library).exists():
        output_of("npm", "install", "--ignore-scripts", "--no-audit", "--prefix", FOLDER, *PACKAGES)
    script = pathlib.Path(__file__).parent / "clients" / "look_aside.js"
    return json.loads(output_of("node", script, library, daemon.address, seconds,
                                env={"NODE_PATH": str(FOLDER / "node_modules")}))
