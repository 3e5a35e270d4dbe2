"""A head that speaks each line typed into it. First run `autorig stage RIG` in another terminal."""

import sys

import autorig

with autorig.StageClient(*map(int, sys.argv[1:])) as stage:
    stage.do("automate", blinks=True, idle=True)
    for line in sys.stdin:
        try:
            stage.do("emotion", name="joy" if "!" in line else None, strength=0.5)
            stage.do("say", text=line)
        except autorig.InputError as error:
            print(error)
