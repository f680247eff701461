import json
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

from pfof_engine.cli.app import main


class Ending(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def pfof(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        with pytest.raises(SystemExit) as leaving:
            main(shlex.split(line))
        ending = Ending(leaving.value.code, *capsys.readouterr())
        assert ending.status == status, ending.err
        return ending

    return run


@pytest.fixture
def read_json():
    return lambda path: json.loads(Path(path).read_text())
