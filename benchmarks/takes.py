"""What long takes, a video and an hour's recording cost, beside a fit of the same head. Unix only.

python benchmarks/takes.py HEAD TAKE.csv [--recording LINE.wav] [--against CHECKOUT]
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.io import wavfile
from speed import cost_of

RATE, VIDEO_SECONDS, HOUR = 30, 5, 3590


def write_take(path: Path, header: str, rows: Sequence[str]) -> Path:
    """Live Link's rows, timed afresh."""
    lines = [header]
    for number, row in enumerate(rows):
        seconds, frame = divmod(number, RATE)
        lines.append(f"00:{seconds // 60:02}:{seconds % 60:02}:{frame * 60 // RATE:02}.000,{row.partition(',')[2]}")
    path.write_text("\n".join(lines) + "\n")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("head", type=Path)
    parser.add_argument("take", type=Path, help="from Live Link Face")
    parser.add_argument("--recording", type=Path, help="is repeated for an hour, which takes a quarter of that")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="also give the take to this autorig")
    options = parser.parse_args()
    header, *rows = options.take.read_text().splitlines()
    for checkout in (None, options.against) if options.against else (None,):
        with tempfile.TemporaryDirectory() as name:
            scratch, rig = Path(name), Path(name, "rig")
            fit = cost_of("fit", options.head.resolve(), "-o", rig, checkout=checkout)
            print(f"{checkout or 'This autorig'}\n  fit          {fit}", flush=True)
            jobs = {"take.glb": rows, "video.mp4": rows[len(rows) // 2 :][: VIDEO_SECONDS * RATE]}
            for out, frames in (jobs if checkout else jobs | {"tenfold.glb": 10 * rows}).items():
                take = write_take(scratch / "take.csv", header, frames)
                cost = cost_of("animate", rig, take, "-o", scratch / out, checkout=checkout)
                print(f"  {out:12} {cost}: {cost.seconds / fit.seconds:.1f} fits", flush=True)
            if options.recording and not checkout:
                rate, samples = wavfile.read(options.recording)
                wavfile.write(scratch / "hour.wav", rate, np.resize(samples, (HOUR * rate, *samples.shape[1:])))
                print(f"  an hour      {cost_of('animate', rig, scratch / 'hour.wav', '-o', scratch / 'hour.json')}")


if __name__ == "__main__":
    main()
