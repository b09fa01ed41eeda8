"""The report and the index, in a real browser."""

import re
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

ODD_NAME = '=镜头 "a", <b>&#1'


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
    decode = ["ffmpeg", "-v", "error", "-i", result / "review.mp4", "-s", "320x192", "-pix_fmt", "gray"]
    video = np.frombuffer(subprocess.check_output([*decode, "-f", "rawvideo", "-"]), np.uint8).reshape(-1, 192, 320)

    def on_screen():
        screen = cv2.imdecode(np.frombuffer(page.locator("video").screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
        screen = cv2.resize(screen, (320, 192), interpolation=cv2.INTER_AREA).astype(float)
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
    assert "not seen, and the curves are guessed" in page.locator("#flags .why").first.inner_text()
    page.get_by_text("Next take").click()
    page.wait_for_url(re.compile("good/report.html"))
    page.get_by_text("All takes").click()
    assert page.locator(".take").count() == 3


def test_a_curve_is_found_by_any_name_and_the_address_holds_the_frame(page, demo):
    page.goto((demo / "solved/demo/report.html").as_uri() + "#frame=33")
    assert shown_frame(page) == 33
    for name in ("jawOpen", "jaw open", "mandible_dep"):
        page.fill("#search", name)
        assert ["mandible_depression" in text for text in page.locator(".curves:visible").all_inner_texts()] == [True]
    page.get_by_label("Next frame").focus()
    page.keyboard.press("Space")
    assert (shown_frame(page), page.locator("#play").inner_text()) == (34, "Play")
    page.wait_for_url(re.compile("#frame=34$"))


def test_the_video_follows_from_a_plain_web_server(browser, demo):
    serve = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "-d", demo / "solved"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server, browser.new_page() as page:
        try:
            page.goto(re.search(r"http://\S+/", server.stdout.readline())[0] + "demo/report.html")
            page.wait_for_function("() => document.querySelector('video').readyState >= 2")
            page.locator("#scrub").fill("45")
            assert shown_frame(page) == 45
            assert page.evaluate(
                "document.querySelector('video').currentTime / document.querySelector('video').duration"
            ) == pytest.approx(0.5, abs=0.01)
        finally:
            server.kill()


def test_on_a_phone_a_swipe_scrolls_and_the_video_stays_in_sight(browser, demo):
    with browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True) as page:
        page.goto((demo / "solved/demo/report.html").as_uri())
        plot = page.locator(".curves .plot").nth(4)
        plot.evaluate("plot => plot.scrollIntoView({block: 'end'})")
        box, before = plot.bounding_box(), page.evaluate("scrollY")
        touch = page.context.new_cdp_session(page)
        for step, kind in enumerate(["touchStart", *["touchMove"] * 10]):
            point = {"x": box["x"] + 200, "y": box["y"] + 8 - 15 * step}
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_function(f"() => scrollY > {before} + 50")
        assert shown_frame(page) == 0
        assert 0 <= page.locator("video").bounding_box()["y"] < 100
        page.get_by_label("Next frame").click()
        assert shown_frame(page) == 1
        cut_off = "names => names.filter(name => name.scrollWidth > name.clientWidth + 1).length"
        assert page.locator(".name span").evaluate_all(cut_off) == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 390
