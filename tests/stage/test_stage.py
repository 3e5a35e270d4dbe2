"""The stage, through its protocol on loopback. The tests turn its clock themselves."""

import base64
import json
import os
import socket
import struct
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import autorig
from autorig.motion.speech.voice import spoken_clip
from autorig.stage import packets
from autorig.stage.preparing import Sources
from autorig.stage.server import LONGEST_LINE
from autorig.stage.show import TOKEN_VARIABLE, Setup, running
from tests.humanoid import NOD

if not os.environ.get("CI"):
    pytest.importorskip("espeakng_loader")

EXAMPLES = Path(__file__).parents[2] / "examples"


class Director:
    def __init__(self, show):
        self.show, self.unread = show, b""
        self.socket = socket.create_connection(("127.0.0.1", show.server.port))
        self.socket.settimeout(0.005)

    def send(self, data):
        """The next line, or None if the stage hangs up."""
        self.socket.sendall(data)
        for _ in range(6000):
            if b"\n" in self.unread:
                line, _, self.unread = self.unread.partition(b"\n")
                return json.loads(line)
            self.show.advance(self.show.scene.time)
            try:
                if not (more := self.socket.recv(65_536)):
                    return None
                self.unread += more
            except TimeoutError:
                continue
            except ConnectionError:
                return None
        raise AssertionError("no answer")

    def __call__(self, verb, **fields):
        return self.send(json.dumps({"do": verb, **fields}).encode() + b"\n")

    def wait(self, seconds):
        for _ in range(round(60 * seconds)):
            self.show.advance((self.show.scene.tick + 1.5) / 60)


@pytest.fixture
def start(template_rig):
    with ExitStack() as stack:

        def started(rigs=None, **options):
            show = stack.enter_context(running(rigs or {"ann": template_rig, "bob": template_rig}, Setup(**options)))
            director = Director(show)
            stack.callback(director.socket.close)
            return director

        yield started


def test_what_is_set_is_got_by_each_actor_alone(start):
    do = start()
    assert do("set", actor="bob", shapes={"JawOpen": 0.5})["ok"]
    assert do("get", actor="bob") == {"ok": True, "time": 0, "shapes": {"jawOpen": 0.5}, "faps": {}}
    assert do("get")["shapes"] == {}
    do("hello", actor="bob")
    assert do("get")["shapes"] == {"jawOpen": 0.5}


def test_speech_queues_cues_a_word_and_can_be_interrupted(start):
    do = start()
    first, second = do("say", text="Good morning"), do("say", text="Again")
    assert second["start"] == first["end"] > 0.8
    at = do("emotion", name="joy", word="morning")["time"]
    assert 0.25 < at < 0.7
    do.wait(at - 0.05)
    assert "expression_joy" not in do("get")["shapes"]
    do.wait(0.2)
    assert {"expression_joy", "viseme_O"} <= set(do("get")["shapes"])
    assert np.abs(do.show.scene.piece(round(44_100 * at), 8000)).max() > 0.05
    do("hush")
    do.wait(0.2)
    assert list(do("get")["shapes"]) == ["expression_joy"]
    assert not do.show.scene.piece(round(44_100 * do.show.scene.time), 80_000).any()


def test_a_look_and_a_camera_follow_an_actor_that_moves(start):
    do = start()
    do("look", actor="ann", at="bob")
    do("cut", camera="bob", seconds=0.5)
    do.wait(1)
    assert do("get")["faps"]["head_yaw"] > 50_000
    do("move", actor="bob", to=[-100, 0, 100], speed=200)
    do.wait(1)
    assert do("get")["faps"]["head_yaw"] < -20_000
    assert do.show.scene.cameras.view(2).centre == pytest.approx((-100, -3, 100))


def test_a_gesture_turns_the_body_by_its_weight_with_the_face_on_it(start, hero_rig):
    do = start({"hero": hero_rig})
    assert do("describe")["actors"]["hero"]["gestures"] == ["nod", "Walking"]
    do("gesture", name="nod", weight=0.5)
    do.wait(1)
    before, after = (
        hero_rig.position("chin", each) - hero_rig.position("nose_ridge", each)
        for each in (hero_rig.vertices, do.show.scene.vertices())
    )
    assert np.arccos(before @ after / (before @ before)) == pytest.approx(NOD / 2, abs=0.01)


def test_a_walker_faces_its_way_and_is_carried_at_its_speed_and_not_by_its_stride(start, hero_rig):
    do = start({"hero": hero_rig})
    do("move", to=[120, 0, 0], speed=60)
    actor, lowest = do.show.scene.actors["hero"], hero_rig.vertices[:, 1].argmin()
    do.wait(1)
    now = do.show.scene.vertices()
    x, y, z = hero_rig.vertices[lowest]
    assert actor.place(do.show.scene.time)[0] == pytest.approx(60, abs=3)
    assert now[lowest] - actor.place(do.show.scene.time) == pytest.approx([z, y, -x], abs=0.5)
    before, after = (hero_rig.position("chin", each) - hero_rig.position("nose_ridge", each) for each in (None, now))
    pitches = [np.arctan2(forward, -down) for forward, down in (before[[2, 1]], after[[0, 1]])]
    assert pitches[0] - pitches[1] == pytest.approx(NOD / 2, abs=0.02)  # at half its pace


def test_sound_that_comes_in_pieces_is_heard_whole_and_moves_the_mouth(start):
    do, sound = start(), spoken_clip("Father bought a large car").sound
    samples = (sound.piece(0, round(sound.duration * sound.rate)) * 32_767).astype("<i2")
    for piece in np.array_split(samples, 6):
        assert do("stream", samples=base64.b64encode(piece.tobytes()).decode(), rate=sound.rate)["ok"]
    scene = do.show.scene
    assert scene.actors["ann"].silent_from(scene.time) - scene.time == pytest.approx(sound.duration, abs=0.05)
    assert np.abs(scene.piece(0, round(sound.duration * scene.rate))).max() > 0.1
    opened = []
    for _ in range(round(10 * sound.duration)):
        do.wait(0.1)
        opened.append(sum(scene.actors["ann"].frame(scene.time).shapes.values()))
    assert max(opened) > 0.4


def test_a_take_replays_frame_for_frame_and_grows(start, tmp_path):
    def poses(director, seconds):
        return [(director.wait(1 / 60), director.show.scene.told("ann"))[1] for _ in range(round(60 * seconds))]

    live = start(record=tmp_path / "a.take")
    live("automate", seed=3)
    live.wait(0.2)
    live("say", text="Hello")
    live("turn", yaw=20, delay=0.1, repeat=2, every=0.2)
    expected = poses(live, 1)
    with (tmp_path / "a.take").open("a") as file:
        file.write('{"time": 9, "do": "se')  # as a kill may leave it
    with pytest.warns(UserWarning, match="cut short"):
        again = start(play=tmp_path / "a.take", record=tmp_path / "b.take")
    again.wait(0.2)
    again("emotion", actor="bob", name="fear")
    assert poses(again, 1) == expected
    assert [json.loads(line).get("do") for line in (tmp_path / "b.take").read_text().splitlines()] == [
        None,
        "automate",
        "say",
        "turn",
        "emotion",
    ]


@pytest.mark.parametrize(
    "line",
    [
        b"\xff\x00",
        b"[1]",
        b'{"do": "fly"}',
        b'{"do": "set", "shapes": {"x": 1}}',
        b'{"do": "get", "actor": "eve"}',
        b'{"do": "turn", "yaw": 1e999}',
    ],
)
def test_junk_gets_an_error_and_the_show_goes_on(start, line):
    do = start()
    assert do.send(line + b"\n")["ok"] is False
    assert do("get")["ok"]


def test_http_and_an_endless_line_are_hung_up_on(start):
    do = start()
    assert do.send(b'POST / HTTP/1.1\r\n\r\n{"do": "set", "shapes": {"jawOpen": 1}}\n') is None
    other = Director(do.show)
    assert other("get")["shapes"] == {}
    other.socket.settimeout(1)
    for _ in range(LONGEST_LINE // 65_536):
        other.socket.sendall(bytes(65_536))
        do.wait(1 / 60)
    other.socket.settimeout(0.005)
    assert "limit" in other.send(b"xx")["error"]
    other.socket.close()


def test_a_subscriber_that_never_reads_only_misses_frames(start):
    do = start()
    do("set", shapes=dict.fromkeys(packets.ARKIT_SHAPES, 0.1234))
    do("subscribe")
    do.show.server.clients[0].connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    do.wait(10)
    assert 200_000 < len(do.show.server.clients[0].unsent) < 300_000
    assert do.send(b"")["event"] == "frame"


def test_files_come_only_from_the_named_folders(start, tmp_path):
    (tmp_path / "open").mkdir()
    for folder in (tmp_path, tmp_path / "open"):
        (folder / "a.json").write_text('{"rate": 1, "names": ["jawOpen"], "frames": [[0.5]]}')
    do = start(sources=Sources([tmp_path / "open"]))
    assert not any(do("play", file=name)["ok"] for name in ("../a.json", str(tmp_path / "a.json")))
    assert do("play", file="a.json")["ok"]
    assert do("get")["shapes"] == {"jawOpen": 0.5}


def test_a_token_is_asked_for_before_anything_is_done(start, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "sesame")
    do = start()
    assert "token" in do("set", shapes={"jawOpen": 1})["error"]
    other = Director(do.show)
    assert other("hello", token="sesame")["ok"]
    assert other("get")["shapes"] == {}
    other.socket.close()


def live_link(jaw):
    values = np.zeros(61)
    values[[0, 17, 52]] = 1, jaw, -0.2
    return b"\6" + b"\0\0\0\2id" * 2 + struct.pack(">ifiiB61f", 1, 0, 60, 1, 61, *values)


PACKETS = {
    "livelink": live_link,
    "vmc": lambda jaw: packets.vmc_packet({"eyeBlinkLeft": 1, "jawOpen": jaw}, {"head_yaw": 20_000}),
    "ifacialmocap": lambda jaw: f"eyeBlink_L-100|jawOpen&{100 * jaw:.0f}|=head#0,11.459,0,0,0,0|".encode(),
}


@pytest.mark.parametrize("kind", PACKETS)
def test_a_tracker_drives_calibrates_mirrors_and_eases_to_rest(start, kind):
    do = start(listen=[(kind, 0, None)])

    def face_after(*datagrams):
        with socket.socket(type=socket.SOCK_DGRAM) as phone:
            for data in datagrams:
                phone.sendto(data, do.show.trackers[0].udp.getsockname())
        do("get")
        do.wait(0.3)
        return do("get")

    seen = face_after(b"junk", PACKETS[kind](0.2)[:20], PACKETS[kind](0.2))
    assert seen["shapes"] == pytest.approx({"eyeBlinkLeft": 1, "jawOpen": 0.2}, abs=1e-3)
    assert seen["faps"] == pytest.approx({"head_yaw": 20_000}, abs=5)
    do("track", mirror=True)
    assert "eyeBlinkRight" in face_after(PACKETS[kind](0.2))["shapes"]
    do("track", calibrate=True)
    assert face_after(PACKETS[kind](0.6))["shapes"] == pytest.approx({"jawOpen": 0.5}, abs=1e-3)
    assert 0.05 < face_after()["shapes"]["jawOpen"] < 0.45
    do.wait(2)
    assert do("get")["shapes"] == {}


def test_it_drives_another_program_by_vmc(start):
    with socket.socket(type=socket.SOCK_DGRAM) as program:
        program.bind(("127.0.0.1", 0))
        program.settimeout(5)
        do = start(send=[(*program.getsockname(), "bob")])
        do("set", actor="bob", shapes={"jawOpen": 0.5})
        do.wait(1 / 60)
        assert packets.vmc_reader()(program.recv(65_535))["jawOpen"] == 0.5


@pytest.mark.slow
def test_the_examples_run_and_the_interview_becomes_a_video_and_clips(rig_folder, tmp_path):
    import av

    stage, take = [sys.executable, "-m", "autorig", "stage", rig_folder, rig_folder], tmp_path / "a.take"
    with subprocess.Popen(
        [*stage, "--headless", "--port", "0", "--record", take], stdout=subprocess.PIPE, text=True
    ) as live:
        try:
            port = live.stdout.readline().strip().rpartition(":")[2]
            subprocess.run(
                [sys.executable, EXAMPLES / "chat.py", port], input="Hi!\n", text=True, check=True, timeout=60
            )
            with autorig.StageClient(int(port)) as client, pytest.raises(autorig.InputError, match="no camera"):
                client.do("cut", camera="none")
            subprocess.run([sys.executable, EXAMPLES / "interview.py", port], check=True, timeout=60)
            assert live.wait(30) == 0
        finally:
            live.kill()
    for output in ("a.mp4", "parts"):
        subprocess.run([*stage, "--play", take, "--size", "48", "-o", tmp_path / output], check=True)
    with av.open(str(tmp_path / "a.mp4")) as video:
        assert video.streams.video[0].frames > 100
        assert max(np.abs(each.to_ndarray()).max() for each in video.decode(audio=0)) > 0.1
    assert sorted(each.name for each in (tmp_path / "parts").glob("*.json")) == ["rig.json", "rig_2.json"]
