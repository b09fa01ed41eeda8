"""The viewer in a real browser, through to the files that it saves. tests/cli/view.rs has its server's guards."""

import os
import shlex
import shutil
import subprocess

import cv2
import numpy as np
import pytest
import tomllib
from playwright.sync_api import expect

NAME = "<b>a & 镜头"
TONE_FROM = 1.39
SIZES = {
    "desktop": {"viewport": {"width": 1440, "height": 900}},
    "phone": {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True},
}
expect.set_options(timeout=30_000)


@pytest.fixture(params=SIZES)
def page(request, browser, demo, mimetic, tmp_path):
    """At a smile. Fails the test on any error in the page, or any request that goes elsewhere."""
    shutil.copytree(demo / "capture/demo", tmp_path / NAME)
    shutil.copy(demo / "capture/character.glb", tmp_path)
    tone = [
        "-f",
        "lavfi",
        "-i",
        f"aevalsrc=gte(t\\,{TONE_FROM})*sin(3000*t):d=3",
        "-map",
        "0:v",
        "-map",
        "1",
        "-c:v",
        "copy",
    ]
    first = [demo / "capture/demo/first.mp4", *tone, "-timecode", "10:00:00:00", tmp_path / NAME / "first.mp4"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", *first], check=True)
    mimetic("solve", tmp_path / NAME, "--rig", demo / "capture/actor.glb", "-o", tmp_path / "out")
    view = [os.environ["MIMETIC"], "view", "out", "--character", "character.glb", "--no-browser"]
    with subprocess.Popen(view, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, faults = server.stdout.readline().strip(), []
            with browser.new_page(**SIZES[request.param]) as page:
                page.set_default_timeout(60_000)
                page.on("pageerror", lambda error: faults.append(error))
                page.on("console", lambda message: message.type == "error" and faults.append(message.text))
                page.on("request", lambda asked: asked.url.startswith((address, "data:")) or faults.append(asked.url))
                page.goto(address + "#frame=41")
                settle(page, 41)
                yield page
            assert faults == []
        finally:
            server.kill()


def settle(page, frame):
    expect(page.locator("#frame")).to_have_text(str(frame))
    expect(page.locator(f'.pane[data-frame="{frame}"]')).to_have_count(3)


def picture(page, pane):
    return cv2.imdecode(np.frombuffer(page.locator(f".pane.{pane}").screenshot(), np.uint8), cv2.IMREAD_COLOR)


def press(page, selector):
    # On a phone the heads stay at the top of the screen, so what is pressed must lie below them.
    page.locator(selector).first.evaluate("part => part.scrollIntoView({block: 'end'})")
    page.locator(selector).first.click()


def type_in(page, selector, text):
    page.locator(selector).clear()
    page.keyboard.type(text)


def saved(page, words):
    expect(page.locator("#toast")).to_contain_text(words)
    expect(page.locator("#progress")).to_be_hidden()


def test_a_take_is_looked_at(page, tmp_path):
    curves = np.genfromtxt(tmp_path / "out" / NAME / "curves.csv", delimiter=",", names=True)
    assert page.title() == f"{NAME} · Mimetic" and page.locator("h1 b, #takes b b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for pane, button in (("footage", "#grid"), ("character", '[data-yaw="-1.4"]'), ("actor", '[data-yaw="0"]')):
        before = picture(page, pane)
        press(page, button)
        settle(page, 41)
        assert before.std() > 15 and (picture(page, pane) != before).mean() > 0.05

    type_in(page, "#search", "mouthSmileLeft")
    press(page, '[data-step="1"]')
    settle(page, 42)
    page.wait_for_function("() => location.hash.includes('frame=42')")
    page.reload()
    settle(page, 42)
    smile = page.locator("#muscles .track:visible")
    expect(smile).to_have_count(1)
    assert float(smile.locator("output").inner_text()) == pytest.approx(curves["zygomaticus_major_L"][42], abs=0.006)

    page.locator(".pane.actor canvas").click()
    expect(page.locator("#picked")).to_be_visible()
    assert 0 < page.locator("#muscles .track:visible").count() < 15
    press(page, "#play")
    expect(page.locator("#frame")).to_have_text(str(len(curves) - 1))


def test_what_is_changed_is_saved_and_the_command_gives_the_same(page, tmp_path):
    def table(file, key):
        return tomllib.loads((tmp_path / file).read_text("utf-8"))[key]

    press(page, '[data-tab="solve"]')
    type_in(page, '#losses [name="sparsity"]', "0.05")
    page.keyboard.press("Enter")
    saved(page, "set the weight")
    expect(page.locator(".finding")).to_contain_text("version 1 fits the pictures better")
    assert table(f"{NAME}/take.toml", "set") == ["loss.sparsity.weight=0.05"]
    press(page, "#undo")
    saved(page, "undone")
    expect(page.locator('#losses [name="sparsity"]')).not_to_have_value("0.05")
    for field, value in {"muscles": "jawOpen", "value": "0.8", "from": "60", "to": "65"}.items():
        type_in(page, f'#constrain [name="{field}"]', value)
    press(page, "#constrain .main")
    saved(page, "added the constraint")
    assert table(f"{NAME}/take.toml", "constraint")[0]["range"] == "60..65"
    expect(page.locator("#constraints .item")).to_have_count(1)

    press(page, '[data-tab="pose"]')
    type_in(page, "#control-search", "mouthSmileLeft")
    type_in(page, "#controls label:visible [type=number]", "0.15")
    page.wait_for_function("() => location.hash.includes('tab=pose')")
    page.reload()
    settle(page, 41)
    press(page, "#teach-pose")
    saved(page, "taught")
    assert table("out/poses.toml", "pose")[0]["controls"] == {"mouthSmileLeft": 0.15}
    expect(page.locator("#poses .item")).to_have_count(1)

    press(page, '[data-tab="edit"]')
    type_in(page, '#add-edit [name="muscles"]', "jawOpen")
    page.select_option('[name="scope"]', "take")
    press(page, "#add-edit .main")
    saved(page, "added the edit")
    expect(page.locator("#edits .item")).to_have_count(1)

    press(page, '[data-tab="export"]')
    page.select_option('[name="format"]', ".csv")
    press(page, "#write .main")
    saved(page, "wrote")
    command = shlex.split(page.locator("#export-command").inner_text())
    subprocess.run([os.environ["MIMETIC"], *command[1:]], cwd=tmp_path, check=True)
    assert (tmp_path / "FILE.csv").read_bytes() == (tmp_path / f"out/exports/{NAME}.csv").read_bytes()
    exported = np.genfromtxt(tmp_path / "FILE.csv", delimiter=",", names=True)
    assert exported["mouthSmileLeft"][41] == pytest.approx(0.15, abs=0.02) and exported["jawOpen"][62] > 0.8


def test_a_step_plays_its_own_frames_sound(page):
    page.evaluate("""() => {
        window.heard = [];
        AudioBufferSourceNode.prototype.stop = () => {};
        AudioBufferSourceNode.prototype.start = function (_, from) {
            const first = Math.round(from * this.buffer.sampleRate);
            heard.push(Math.max(...this.buffer.getChannelData(0).slice(first, first + 500)));
        };
    }""")
    for count, (step, frame) in enumerate([(1, 42), (-1, 41), (-1, 40)], 1):
        page.click(f'[data-step="{step}"]')
        settle(page, frame)
        page.wait_for_function("count => heard.length === count", arg=count)
    loud, _, quiet = page.evaluate("heard")
    assert loud > 0.5 and quiet < 0.05
