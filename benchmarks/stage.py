"""Eight actors that speak without a pause, and one of them tracked, on a headless stage.

python benchmarks/stage.py RIG [--seconds 600]
"""

import argparse
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

import autorig

LINE = "The quick brown fox jumps over the lazy dog, and then it runs home."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rig")
    parser.add_argument("--seconds", type=float, default=600)
    options = parser.parse_args()
    phone = socket.socket(type=socket.SOCK_DGRAM)
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        tracker = free.getsockname()
    command = [sys.executable, "-m", "autorig", "stage", *[options.rig] * 8, "--headless", "--port", "0"]
    with subprocess.Popen(
        [*command, "--listen", f"ifacialmocap={tracker[1]}"], stdout=subprocess.PIPE, text=True
    ) as live:
        port, process = int(live.stdout.readline().rpartition(":")[2]), psutil.Process(live.pid)
        with autorig.StageClient(port) as stage:
            first, *_ = actors = list(stage.do("describe")["actors"])
            for actor in actors * 2:
                stage.do("automate", actor=actor)
                stage.do("say", actor=actor, text=LINE)
            stage.do("subscribe")
            began, cpu, frames, memory, delays, sent = time.monotonic(), sum(process.cpu_times()), 0, [], [], None
            with autorig.StageClient(port) as writer, ThreadPoolExecutor(1) as speaking:
                while (now := time.monotonic()) < began + options.seconds:
                    event = stage.event()
                    if event["event"] == "said":
                        speaking.submit(writer.do, "say", actor=event["actor"], text=LINE)
                    elif event["event"] == "frame" and event["actor"] == first:
                        frames, puffed = frames + 1, event["shapes"].get("cheekPuff", 0)
                        if sent and puffed > 0.5:
                            delays.append(time.monotonic() - sent)
                            sent = None
                            phone.sendto(b"cheekPuff-0|", tracker)
                        elif not sent and not puffed:
                            sent = time.monotonic()
                            phone.sendto(b"cheekPuff-100|", tracker)
                        if now > began + (len(memory) + 0.9) * options.seconds / 4:
                            memory.append(f"{process.memory_info().rss / 1e6:.0f}")
            share = (sum(process.cpu_times()) - cpu) / options.seconds
            stage.do("quit")
    usual, most = 1000 * np.percentile(delays, (50, 99))
    print(f"{frames / options.seconds:.1f} frames a second, with {share:.0%} of one core")
    print(f"From a packet to half its step in a frame: {usual:.0f} ms, 99% within {most:.0f} ms")
    print(f"Memory by quarter: {', '.join(memory)} MB")


if __name__ == "__main__":
    main()
