"""The tutorial's commands, as they are printed, on the public catalogs."""

import re
from pathlib import Path

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorial_meets_its_targets(pfof, read_json, shared_data):
    for folder in ("cosmos", "zfourge", "eco"):
        Path(folder).symlink_to(shared_data / folder)
    text = TUTORIAL.read_text("utf-8").replace("\\\n", "")
    for command in re.findall(r"^    pfof (?!serve)(.*)$", text, re.MULTILINE):
        pfof(command)
    tuned, match = read_json("tuned/summary.json"), read_json("tuned/match.json")
    assert tuned["scores"]["g1_tilde"] <= 0.55 and len(tuned["scores_by_redshift"]) == 6
    assert match["fraction"] >= 0.65 and match["significance"] > 5
    assert read_json("final/summary.json")["n_spec_z"] > 7000
    assert read_json("deep/summary.json")["n_groups"] > 0
    assert read_json("nearby/summary.json")["scores"]["g1_tilde"] < 0.3634  # its authors' groups
