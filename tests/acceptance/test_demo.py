from meshes import eye_showing, eyeballs, read_glb
from outside import glb_json, read_table


def test_the_demo_solves_its_own_capture_and_blinks(demo):
    printed = (demo / "printed.txt").read_text()
    assert printed.count("Error against the known performance: 0.0") == 2 and "PCA" in printed
    assert "prior.safetensors" in (demo / "solved/demo/settings.toml").read_text()
    assert read_table(demo / "solved/demo/curves.csv")[1]["orbicularis_oculi_palpebralis_L"][24] > 0.95
    report = (demo / "solved/demo/report.html").read_text()
    assert "zygomaticus_major_L" in report and "Fit error" in report and "://" not in report


def test_the_demo_ends_on_a_character_that_plays(demo):
    assert len(glb_json(demo / "solved/character.glb")["animations"]) == 1
    character = read_glb(demo / "capture/character.glb")
    eye = eyeballs(character)[1]
    assert eye_showing(character, eye, character.shapes["eyeBlinkLeft"]) <= 0.5 < 5 < eye_showing(character, eye, 0)
