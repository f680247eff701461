"""Real Dask workers, all on this machine."""

import ipaddress

import psutil
import pytest

from pfof_engine import InputError, Recipe, find_in_tiles, run_recipe
from pfof_engine.cli.app import main
from pfof_engine.survey import cluster
from tests.survey.folders import LINKING, assert_same_runs, galaxies, write_folder


@pytest.fixture
def recipe(tmp_path):
    recipe = Recipe.of(
        write_folder(tmp_path / "survey", galaxies(place="RA = 0")), **LINKING, area=0.3
    )
    run_recipe(recipe).save(tmp_path / "one")
    return recipe


def listening(process):
    return [c.laddr for c in process.net_connections() if c.status == psutil.CONN_LISTEN]


def test_a_killed_worker_changes_nothing(recipe, tmp_path):
    me, killed = psutil.Process(), []
    others, ports_before = me.children(), listening(me)

    def kill_once(fraction, step):
        if step == "Linking" and not killed:
            workers = [p for p in me.children() if p not in others and listening(p)]
            ports = [a for p in (me, *workers) for a in listening(p) if a not in ports_before]
            assert all(ipaddress.ip_address(address.ip).is_loopback for address in ports)
            assert len(ports) == 5  # the scheduler, two nannies and two workers: no dashboard
            workers[0].kill()
            killed.append(workers[0])

    find_in_tiles(recipe, tmp_path / "tiles", workers=2, tile_size=400, progress=kill_once)
    assert killed and not killed[0].is_running()
    assert_same_runs(tmp_path / "tiles", tmp_path / "one")


def test_a_recipe_on_a_given_scheduler(recipe, tmp_path, capsys):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    quiet = {"processes": False, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, **local, **quiet) as ours, pytest.raises(SystemExit) as leaving:
        where = ["--scheduler", ours.scheduler_address, "--tile-size", "400"]
        main(["find", "--recipe", str(tmp_path / "one"), "--out", str(tmp_path / "tiles"), *where])
    assert leaving.value.code == 0
    assert "These are the groups that the recipe recorded." in capsys.readouterr().out


def test_without_dask(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\.\[survey\]"):
        find_in_tiles(Recipe.of(tmp_path, **LINKING), tmp_path / "out", workers=2)


@pytest.mark.parametrize(
    "choice",
    [{"workers": 2, "scheduler": ""}, {"scheduler": ""}, {"workers": 1, "worker_memory": "lots"}],
)
def test_impossible_clusters(tmp_path, choice):
    with pytest.raises(InputError, match=r"--scheduler|--worker-memory"):
        find_in_tiles(Recipe.of(tmp_path, **LINKING), tmp_path / "out", **choice)
