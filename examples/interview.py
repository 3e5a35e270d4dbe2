"""Directs an interview between the stage's first two actors.

autorig stage host guest --record interview.take     # in one terminal
python examples/interview.py                         # in another
autorig stage host guest --play interview.take -o interview.mp4
"""

import sys

import autorig

with autorig.StageClient(*map(int, sys.argv[1:])) as stage:
    host, guest = list(stage.do("describe")["actors"])[:2]
    stage.do("subscribe", to=["events"])
    for seed, (actor, other, side) in enumerate(((host, guest, 1), (guest, host, -1))):
        stage.do("automate", actor=actor, seed=seed)
        stage.do("turn", actor=actor, body=50 * side, seconds=0)
        stage.do("look", actor=actor, at=other)
        stage.do("camera", name=actor, follow=actor, at=[0, -3, -3], yaw=60 * side, height=30)

    def line(actor: str, text: str, word: str, emotion: str) -> None:
        stage.do("say", actor=actor, text=text)
        stage.do("cut", camera=actor, delay=0.5 * (actor == host), seconds=0.8 * (actor == host))
        stage.do("emotion", actor=actor, name=emotion, strength=0.7, word=word)
        while stage.event()["event"] != "said":
            pass

    line(host, "Welcome. How long did your rig take?", "How", "surprise")
    stage.do("emotion", actor=host)
    line(guest, "A few seconds, and not one click.", "not", "joy")
    stage.do("cut", camera="wide")
    stage.do("emotion", actor=host, name="joy")
    stage.do("quit")
