"""`mimetic live`, as others' decoders hear it, and through a lost face, a lost stream and a kill."""

import csv
import os
import re
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from outside import in_blender
from playwright.sync_api import expect
from pylivelinkface import FaceBlendShape, PyLiveLinkFace
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation
from vmcp.events import BlendShapeEvent, BoneTransformEvent

PATIENCE = 120
# The demo's face in these frames.
AT_REST, JAW_OPEN, BLINK, LOOKS_LEFT, JAW_LEFT = 0, 13, 25, 41, 57


class Ear:
    def __init__(self, scheme, port=0):
        self.socket, self.packets = socket.socket(type=socket.SOCK_DGRAM), []
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self.socket.bind(("127.0.0.1", port))
        self.flags = ["--send", f"{scheme}://127.0.0.1:{self.socket.getsockname()[1]}"]
        self.thread = threading.Thread(target=self.listen, daemon=True)
        self.thread.start()

    def listen(self):
        while packet := self.socket.recv(65536):
            self.packets.append(packet)

    def all(self):
        self.socket.sendto(b"", self.socket.getsockname())
        self.thread.join(PATIENCE)
        return self.packets

    def faces(self):
        return [PyLiveLinkFace.decode(packet)[1] for packet in self.all()]

    def curves(self):
        faces = self.faces()
        return {shape.name: np.array([face.get_blendshape(shape) for face in faces]) for shape in FaceBlendShape}

    def latest(self, shape):
        return PyLiveLinkFace.decode(self.packets[-1])[1].get_blendshape(FaceBlendShape[shape]) if self.packets else 0

    def vmc_frames(self):
        frames = [{}]
        for message in (timed.message for packet in self.all() for timed in OscPacket(packet).messages):
            heard = "", message.address, tuple(message.params)
            if message.address == BlendShapeEvent.ADDRESS_PATTERN:
                event = BlendShapeEvent.from_message_data(*heard)
                frames[-1][event.key] = event.value
            elif message.address == BoneTransformEvent.ADDRESS_PATTERN:
                event = BoneTransformEvent.from_message_data(*heard)
                frames[-1][event.joint.value] = Rotation.from_quat([getattr(event.rotation, part) for part in "xyzw"])
            elif message.address == "/VMC/Ext/Blend/Apply":
                frames.append({})
            else:
                frames[-1][message.address] = message.params
        return frames[:-1]


def until(is_so):
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def kill(run):
    """The recording's encoders too, which are in its session but not in its group."""
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(ProcessLookupError):
            if os.getsid(pid) == run.pid:
                os.kill(pid, signal.SIGKILL)


@contextmanager
def running(*arguments):
    """Its lines are in `said` as they come. It is killed at the end, with all that it started."""
    command = [os.environ["MIMETIC"], "live", *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, **pipes, text=True, bufsize=1, start_new_session=True) as run:
        run.said = []
        threading.Thread(target=lambda: [run.said.append(line) for line in run.stdout], daemon=True).start()
        run.hear = lambda text, times=1: until(lambda: sum(text in line for line in run.said) >= times)
        try:
            yield run
        finally:
            kill(run)
            print(*run.said)


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def streaming(video, port):
    source = ["-re", "-stream_loop", "-1", "-i", str(video), "-c:v", "mjpeg", "-q:v", "2", "-f", "nut"]
    with subprocess.Popen(["ffmpeg", "-v", "quiet", "-nostdin", *source, f"tcp://127.0.0.1:{port}?listen"]) as server:
        try:
            yield
        finally:
            server.kill()


def exported(mimetic, result, folder, *flags):
    mimetic("export", result, "--names", "arkit", "-o", folder / "offline.csv", *flags)
    rows = list(csv.DictReader((folder / "offline.csv").open()))
    return {name: np.array([float(row[name]) for row in rows]) for name in list(rows[0])[2:]}


@pytest.fixture(scope="module")
def pair(demo):
    return [demo / "capture/demo", "--rig", demo / "capture/actor.glb"]


def test_both_protocols_carry_what_an_export_would(demo, mimetic, pair, tmp_path):
    unreal, other, avatar = Ear("livelink"), Ear("LiveLink"), Ear("vmc")
    printed = mimetic("live", *pair, "--every-frame", "--subject", "Zoë 1", *unreal.flags, *other.flags, *avatar.flags)
    assert printed.startswith("Sent 90 frames, 0 of them with no face, and dropped 0.")
    faces, curves, frames = other.faces(), unreal.curves(), avatar.vmc_frames()
    assert unreal.packets == other.packets and max(map(len, avatar.packets)) <= 1472
    assert {(face.name, face.fps) for face in faces} == {("Zoë 1", 30)}
    assert [face._frames for face in faces] == list(range(1_080_000, 1_080_090))
    assert frames[31]["/Mimetic/Frame"] == ["Zoë 1", "10:00:01:01"] and frames[30]["/VMC/Ext/T"] == [1]

    for name, offline in exported(mimetic, demo / "solved/demo", tmp_path).items():
        assert np.abs(curves[name] - offline).mean() < 0.015, name
        if not name.startswith(("Head", "LeftEye", "RightEye")):
            assert [frame[name[0].lower() + name[1:]] for frame in frames] == list(curves[name])
    assert curves["EyeBlinkLeft"][BLINK] > 0.9 and curves["JawLeft"][JAW_LEFT] > 0.5 > 10 * curves["JawRight"][JAW_LEFT]
    # In Unity a character faces +Z, and its left is -X.
    assert all(frames[LOOKS_LEFT][eye].apply([0, 0, 1])[0] < -0.3 for eye in ("LeftEye", "RightEye"))


def test_with_no_rig_a_face_is_followed_lost_and_found_again(demo, mimetic, tmp_path):
    # From its second time through, the picture leans clockwise: the head, towards the actor's left.
    changes = "rotate='0.25*clip(t-3,0,1)',drawbox=c=gray:t=fill:enable='between(n,131,171)'"
    ffmpeg("-stream_loop", 2, "-i", demo / "capture/video.mp4", "-an", "-vf", changes, "-crf", 14, tmp_path / "a.mp4")
    unreal, avatar = Ear("livelink"), Ear("vmc")
    with running(tmp_path / "a.mp4", "--every-frame", *unreal.flags, *avatar.flags) as run:
        run.hear("Sent 270 frames")
        run.hear("No face is seen")
        run.hear("The face is found")
    curves, frames = unreal.curves(), avatar.vmc_frames()
    smile = curves["MouthSmileLeft"]
    assert smile[130] > 0.4 and np.abs(np.diff(smile[130:172])).max() < 0.1
    assert all(curve[170] == 0 for curve in curves.values())
    for start in (0, 180):
        assert curves["JawOpen"][start + JAW_OPEN] > 0.4 > 2 * curves["JawOpen"][start + AT_REST]
        assert curves["MouthLowerDownLeft"][start + JAW_OPEN] < 0.3 and curves["EyeBlinkRight"][start + BLINK] > 0.7
    lean = [frames[frame]["Head"].apply([0, 1, 0])[0] for frame in (AT_REST + 30, 120)]
    assert lean[1] - lean[0] == pytest.approx(-0.25, abs=0.07)
    assert curves["HeadRoll"][120] - curves["HeadRoll"][30] == pytest.approx(0.25, abs=0.07)


def test_a_chosen_face_that_is_absent_is_named(demo):
    with running(demo / "capture/video.mp4", "--every-frame", "--face", 2, *Ear("vmc").flags) as run:
        run.hear("No face number 2 is seen")
        run.hear("Sent 90 frames, 90 of them with no face")


def test_a_character_with_poses_and_edits_plays_as_it_exports(demo, mimetic, pair, tmp_path):
    character, poses, edits = demo / "capture/character.glb", tmp_path / "poses.toml", tmp_path / "edits.toml"
    taught = ["--take", demo / "solved/demo", "--character", character, "--frame", "38", "--set", "noseSneerRight=0.7"]
    mimetic("pose", "add", poses, *taught)
    edits.write_text(
        "[[edit]]\nmuscles = 'jawOpen'\ngain = 0.5\n[[edit]]\nmuscles = 'cheekPuff'\nset = [[50, 1], [60, 1]]"
    )
    flags, unreal = ["--character", character, "--poses", poses, "--edits", edits], Ear("livelink")
    mimetic("live", *pair, "--every-frame", *flags, *unreal.flags)
    curves = unreal.curves()
    for name, offline in exported(mimetic, demo / "solved/demo", tmp_path, *flags).items():
        assert np.abs(curves[name] - offline).mean() < 0.025, name
    assert curves["NoseSneerRight"][38] == pytest.approx(0.7, abs=0.1) and curves["NoseSneerRight"][5] < 0.05
    assert curves["JawOpen"][JAW_OPEN] < 0.5 < curves["CheekPuff"][55]


def test_a_recorded_pair_solves_as_its_source_does(demo, mimetic, pair, tmp_path):
    mimetic("live", *pair, "--every-frame", "--record", tmp_path / "my take")
    mimetic("solve", tmp_path / "my take", "-o", tmp_path / "out")
    again = exported(mimetic, tmp_path / "out/my take", tmp_path)
    assert "10:00:00:00" in (tmp_path / "offline.csv").read_text()
    for name, offline in exported(mimetic, demo / "solved/demo", tmp_path).items():
        assert np.abs(again[name] - offline).mean() < 0.01, name


def test_a_stream_and_a_receiver_may_come_and_go_and_a_kill_leaves_a_take(demo, mimetic, tmp_path):
    video, port, heard_on = demo / "capture/video.mp4", free_port(socket.SOCK_STREAM), free_port(socket.SOCK_DGRAM)
    flags = ["--send", f"livelink://localhost:{heard_on}", "--record", tmp_path / "take", "--fps", 10]
    with running(f"tcp://someone:secret@127.0.0.1:{port}", *flags) as run:
        run.hear("Waiting for it.")
        with streaming(video, port):
            run.hear("is not listening")
            unreal = Ear("livelink", heard_on)
            run.hear("is listening")
            until(lambda: unreal.latest("MouthSmileLeft") > 0.4)
        run.hear("Waiting for it to come back")
        until(lambda: all(unreal.latest(shape.name) == 0 for shape in FaceBlendShape))
        run.stdin.write("\n")
        run.hear("the neutral is as it was")
        with streaming(video, port):
            run.hear("is back")
            until(lambda: unreal.latest("MouthSmileLeft") > 0.4)
            kill(run)
    assert "secret" not in "".join(run.said)
    numbers = [face._frames for face in unreal.faces()]
    assert numbers == sorted(set(numbers))
    mimetic("solve", tmp_path / "take", "-o", tmp_path / "out")
    last = (tmp_path / "out/take/curves.csv").read_text().splitlines()[-1].split(",")[1]
    kept = np.dot([int(part) for part in last.split(":")], [36_000, 600, 10, 1])
    assert -10 <= (kept - numbers[-1] + 432_000) % 864_000 - 432_000 <= 10


@pytest.mark.parametrize("is_stream", [False, True])
def test_ctrl_c_finishes_the_recording_and_sums_up(demo, tmp_path, is_stream):
    video, port, unreal = tmp_path / "a.mp4", free_port(socket.SOCK_STREAM), Ear("livelink")
    ffmpeg("-stream_loop", 60, "-i", demo / "capture/video.mp4", "-map", "0:v", "-c", "copy", video)
    source = [f"tcp://127.0.0.1:{port}", "--fps", 10] if is_stream else [video, "--every-frame"]
    with streaming(video, port), running(*source, *unreal.flags, "--record", tmp_path / "take") as run:
        until(lambda: len(unreal.packets) > 20)
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(PATIENCE) == 0
        run.hear(f"Sent {len(unreal.all())} frames")
    [recorded] = map(int, re.findall(r"Recorded (\d+) frames", "".join(run.said)))
    probe = ["ffprobe", "-v", "error", "-of", "csv=p=0", "-show_entries", "format=duration"]
    seconds = float(subprocess.check_output([*probe, tmp_path / "take/camera1.mkv"]))
    assert round(seconds * (10 if is_stream else 30)) == recorded >= len(unreal.packets)
    assert not any("Waiting for it to come back" in line for line in run.said)


def test_ctrl_c_ends_the_wait_for_a_stream():
    with running(f"tcp://127.0.0.1:{free_port(socket.SOCK_STREAM)}", *Ear("vmc").flags) as run:
        run.hear("Waiting for it.")
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(PATIENCE) == 130


def test_frames_are_numbered_on_through_a_drop_frame_minute(demo, mimetic, tmp_path):
    video, unreal, avatar = tmp_path / "a.mov", Ear("livelink"), Ear("vmc")
    stamps = ["-r", "30000/1001", "-timecode", "01:00:59;28"]
    ffmpeg("-i", demo / "capture/video.mp4", "-an", "-frames:v", 4, *stamps, video)
    mimetic("live", video, "--every-frame", *unreal.flags, *avatar.flags)
    labels = [frame["/Mimetic/Frame"][1] for frame in avatar.vmc_frames()]
    assert labels == ["01:00:59;28", "01:00:59;29", "01:01:00;02", "01:01:00;03"]
    # An hour of drop-frame timecode has 107,892 frames.
    assert [face._frames for face in unreal.faces()] == [107_892 + 1798 + frame for frame in range(4)]


def test_one_stream_may_hold_a_pair(demo, tmp_path):
    take, port, unreal = demo / "capture/demo", free_port(socket.SOCK_STREAM), Ear("livelink")
    held = f"hstack,select=eq(n\\,{JAW_OPEN}),loop=29:1,setpts=N/30/TB"
    ffmpeg(
        "-i", take / "first.mp4", "-i", take / "second.mp4", "-lavfi", held, "-an", "-crf", 10, tmp_path / "both.mp4"
    )
    flags = ["--calibration", take / "calibration.yml", "--rig", demo / "capture/actor.glb", *unreal.flags]
    with streaming(tmp_path / "both.mp4", port), running(f"tcp://127.0.0.1:{port}", *flags):
        until(lambda: unreal.latest("JawOpen") > 0.6)


def test_a_key_takes_the_present_face_as_neutral(demo, tmp_path):
    port, unreal = free_port(socket.SOCK_STREAM), Ear("livelink")
    held = f"select=eq(n\\,{LOOKS_LEFT}),loop=29:1,setpts=N/30/TB"
    ffmpeg("-i", demo / "capture/video.mp4", "-vf", held, "-an", "-crf", 10, tmp_path / "smile.mp4")
    flags = [*unreal.flags, "--record", tmp_path / "take"]
    with streaming(tmp_path / "smile.mp4", port), running(f"tcp://127.0.0.1:{port}", *flags) as run:
        until(lambda: unreal.latest("MouthSmileLeft") > 0.3)
        run.stdin.write("\n")
        run.hear("That face is now the neutral")
        until(lambda: unreal.latest("MouthSmileLeft") < 0.05)
        until(lambda: "neutral_frame" in (tmp_path / "take/take.toml").read_text())
    assert not any("No face" in line for line in run.said)


def test_a_takes_neutral_frame_is_taken_however_busy_the_solver_is(demo, tmp_path):
    (tmp_path / "take.toml").write_text("neutral_frame = 47\n[[camera]]\nmedia = 'a.mp4'")
    ffmpeg("-stream_loop", 5, "-i", demo / "capture/video.mp4", "-map", "0:v", "-c", "copy", tmp_path / "a.mp4")
    with running(tmp_path, *Ear("vmc").flags) as run:
        run.hear("That face is now the neutral")


@pytest.mark.parametrize("width", [1440, 390])
def test_the_page_shows_the_run_and_takes_a_neutral(browser, demo, tmp_path, width):
    port, faults = free_port(socket.SOCK_STREAM), []
    flags = ["--view", "--no-browser", "--subject", "<b>a", "--character", demo / "capture/character.glb", "--fps", 10]
    with streaming(demo / "capture/video.mp4", port), running(f"tcp://127.0.0.1:{port}", *flags) as run:
        run.hear("The solver is ready")
        with browser.new_page(viewport={"width": width, "height": 900}) as page:
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(run.said[0].strip())
            expect(page.locator("#status")).to_have_text("Tracking", timeout=1000 * PATIENCE)
            assert page.inner_text("#subject") == "<b>a" and page.locator("progress").count() == 52
            for pane in ("#footage", "#actor", "#character"):
                first = page.locator(pane).screenshot()
                until(lambda pane=pane, first=first: page.locator(pane).screenshot() != first)
            page.screenshot(path=tmp_path / "live.png", full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            page.click("#neutral")
            run.hear("That face is now the neutral")
            run.kill()
            expect(page.locator("#status")).to_have_text("Stopped", timeout=1000 * PATIENCE)
    assert faults == []


def test_blender_shows_it_and_is_left_as_it_was(demo, tmp_path):
    leaning = "rotate='0.25*clip(t-0.3,0,0.5)*2'"
    ffmpeg("-i", demo / "capture/video.mp4", "-frames:v", LOOKS_LEFT, "-an", "-vf", leaning, tmp_path / "a.mp4")
    shown, after = in_blender("receive_live", os.environ["MIMETIC"], tmp_path / "a.mp4")
    assert shown["MouthSmileLeft"] > 0.4 > shown["jawOpen"] and shown["mine"] == 0.25
    # In Blender a character faces -Y, and its left is +X.
    assert shown["crown"][0] > 0.15 and shown["gaze"][0] > 0.1
    assert after == {"MouthSmileLeft": 0, "jawOpen": 0, "mine": 0.25, "crown": [0, 0, 1], "gaze": [0, -1, 0]}
