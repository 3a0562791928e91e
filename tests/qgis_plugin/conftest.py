import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Client, Listener
from pathlib import Path

import pytest


@pytest.fixture
def use_plugin(command, qgis_python):
    """Run a script of this folder in QGIS with the plugin, and return the JSON that it prints.

    The script may send its commands here to be run, which spares each the start of a program.
    """

    def in_qgis(script, address):
        try:
            return qgis_python(Path(__file__).with_name(script), "plugin.zip", address)
        finally:
            with Client(address) as pipe:
                pipe.send(None)

    def use(script):
        assert command("qgis-plugin -o plugin.zip").code == 0
        with ThreadPoolExecutor() as threads, Listener() as listener:
            printed = threads.submit(in_qgis, script, listener.address)
            while True:
                with listener.accept() as pipe:
                    if (arguments := pipe.recv()) is None:
                        return json.loads(printed.result())
                    done = command(shlex.join(arguments))
                    pipe.send((done.code, done.text))

    return use
