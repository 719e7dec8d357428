import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import sennit as sn
from support import ROOT

# With its own processes too, so that none of Ray's outlives the test.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]


def test_two_workers_give_the_rows_of_one_machine_though_one_is_killed():
    if subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("this system allows no namespace to keep Ray on loopback")
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "PATH": os.environ["PATH"] + ":/usr/sbin"}
    script = [sys.executable, ROOT / "tests/ray_cluster.py"]
    subprocess.run([*ISOLATED, *script], check=True, env=os.environ | quiet, timeout=240)
    seen = json.loads(Path("seen.json").read_text())
    assert seen["rows"] == seen["alone"] and seen["rows"][7]["error"] == 'the model refused: "no"'
    assert seen["rows"][50] == {
        "id": 50,
        "text": "row 50",
        "loud": "ROW 50!",
        "parts": ["ROW", "50"],
        "error": None,
    }
    assert seen["killed"] and seen["processes"] == 3 and seen["peak"] <= 4
    assert 239 <= seen["requests"] <= 239 + 2 + 1  # its share in flight, and perhaps the failed row
    assert len(list(Path("journals").glob("*.journal"))) == 6


@pytest.mark.parametrize("settings", [{"concurrency": 1}, {"rpm": -1}, {"workers": 0}])
def test_a_bad_setting_is_refused_before_ray_is_asked(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        sn.ray.run("no.sennit", None, **{"workers": 2, "journals": None} | settings)
