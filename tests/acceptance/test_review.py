"""The report and the index, in a real browser."""

import shutil
import subprocess

import cv2
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

ODD_NAME = '=镜头 "a", <b>&#1'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails the test on any error in the page, or any request that leaves the disk."""
    page, faults = browser.new_page(viewport={"width": 1440, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def shown_frame(page):
    page.wait_for_function("() => !document.querySelector('video').seeking")
    return int(page.locator("#frame").inner_text())


def test_the_video_scrubs_with_the_curves(page, demo):
    result = demo / "solved/demo"
    curves = np.genfromtxt(result / "curves.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    page.goto((result / "report.html").as_uri())
    page.wait_for_function("() => document.querySelector('video').readyState >= 2")
    assert page.locator(".verdict").inner_text() == "Good"

    plot = page.locator('[data-plot="error"]')
    plot.click(position={"x": plot.bounding_box()["width"] * 40.5 / len(curves), "y": 20})
    page.keyboard.press("ArrowRight")
    assert shown_frame(page) == 41
    assert page.locator("#timecode").inner_text() == curves["timecode"][41]
    smile = page.locator(".name", has_text="zygomaticus_major_L").locator("output")
    assert float(smile.inner_text()) == pytest.approx(curves["zygomaticus_major_L"][41], abs=0.006)

    # The picture on the screen is that very frame of the file.
    decode = ["ffmpeg", "-v", "error", "-i", result / "review.mp4", "-s", "320x204", "-pix_fmt", "gray"]
    video = np.frombuffer(subprocess.check_output([*decode, "-f", "rawvideo", "-"]), np.uint8).reshape(-1, 204, 320)

    def on_screen():
        screen = cv2.imdecode(np.frombuffer(page.locator("video").screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
        screen = cv2.resize(screen, (320, 204), interpolation=cv2.INTER_AREA).astype(float)
        return np.square(video - screen).mean(axis=(1, 2)).argmin()

    # A busy browser paints a moment after its seek has ended.
    assert any(on_screen() == 41 for _ in range(20))

    page.locator("#play").click()
    page.wait_for_function("() => document.querySelector('#frame').value > 50")


def test_flagged_ranges_are_clicked(page, rough):
    page.goto((rough / "report.html").as_uri())
    assert page.locator(".verdict").inner_text() == "Check"
    assert page.locator("#no-video").is_visible()
    assert page.locator("#flags button", has_text="Helmet knocked").count() == 1
    hand = page.locator("#flags button", has_text="Hidden").first
    hand.click()
    confidence = np.genfromtxt(rough / "confidence.csv", delimiter=",", names=True)
    assert confidence["guessed"][shown_frame(page)] == 1
    assert page.locator("#timecode").inner_text() in hand.inner_text()


def test_the_index_puts_the_worst_first_and_names_stay_text(page, demo, mimetic, tmp_path):
    session, out = tmp_path / "session", tmp_path / "out"
    for name in ("a good", ODD_NAME, "z broken"):
        shutil.copytree(demo / "capture/demo", session / name)
    (session / "z broken/first.mp4").unlink()
    dark = ["-vf", "drawbox=c=black:t=fill:enable='between(n,60,80)'", "-map", "0:v", "-timecode", "10:00:00:00"]
    for video in (demo / "capture/demo").glob("*.mp4"):
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", video, *dark, session / ODD_NAME / video.name], check=True)
    with pytest.raises(subprocess.CalledProcessError):
        mimetic("solve", session, "--rig", demo / "capture/actor.glb", "-o", out)

    page.goto((out / "index.html").as_uri())
    assert page.locator(".take").all_inner_texts() == ["z broken", ODD_NAME, "a good"]
    assert page.locator(".verdict").all_inner_texts() == ["Failed", "Poor", "Good"]
    page.locator(".take a").first.click()
    assert page.locator("h1").inner_text() == ODD_NAME
    page.locator("#flags button", has_text="Face not seen").click()
    assert shown_frame(page) == 60
