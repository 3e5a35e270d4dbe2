"""`autorig stage`."""

import re
import signal
from contextlib import suppress
from pathlib import Path

import click

from autorig.cli.options import PATH
from autorig.cli.reporting import give_up, guarded
from autorig.cores import allow_forks
from autorig.defaults import STAGE_PORT
from autorig.errors import InputError
from autorig.extras import require


@click.command()
@click.argument("rigs", type=PATH, nargs=-1, required=True, metavar="RIG...")
@click.option(
    "--port", default=STAGE_PORT, show_default=True, metavar="N", help="For directors; 0 is any that is free."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="To listen on. Beyond loopback, it wants a token.")
@click.option("--headless", is_flag=True, help="Run without a window, and without sound.")
@click.option("--files", type=PATH, multiple=True, metavar="DIR", help="A folder that actions may read from.")
@click.option("--voice", default="en-us", show_default=True, metavar="NAME", help="As for `autorig say`.")
@click.option("--listen", multiple=True, metavar="KIND[=PORT][@ACTOR]", help="Take livelink, vmc or ifacialmocap.")
@click.option("--phone", metavar="HOST", help="The phone that runs iFacialMocap, which must be greeted.")
@click.option("--send", multiple=True, metavar="vmc=HOST:PORT[@ACTOR]", help="Drive another program.")
@click.option("--record", type=PATH, metavar="FILE", help="Keep every action with its time.")
@click.option("--play", type=PATH, metavar="FILE", help="Repeat a recorded take.")
@click.option("--size", type=click.IntRange(16, 2048), default=512, metavar="N", help="The side of an .mp4, in pixels.")
@click.option("-o", "--output", type=PATH, metavar="OUT", help="Write the --play take: an .mp4, or a folder of clips.")
@guarded
def stage(
    rigs: tuple[Path, ...],
    port: int,
    host: str,
    headless: bool,
    files: tuple[Path, ...],
    voice: str,
    listen: tuple[str, ...],
    phone: str | None,
    send: tuple[str, ...],
    record: Path | None,
    play: Path | None,
    size: int,
    output: Path | None,
) -> None:
    """Direct faces live, from a script, a panel or a phone."""
    from autorig.stage.preparing import Sources
    from autorig.stage.show import Setup, cast_of, running

    sources = Sources(files, voice)
    if output:
        from autorig.formats.rig_folder import check_not_source
        from autorig.stage.replay import Take, write_parts, write_video

        if play is None or output.suffix.lower() not in (".mp4", ""):
            raise InputError(f"{output}: a take is written as an .mp4 or a folder. Give one, and the take with --play.")
        allow_forks()
        check_not_source(output, (play,))
        cast, take = cast_of(rigs), Take(play, sources)
        if output.suffix:
            write_video(cast, take, output, size)
        else:
            for warning in write_parts(cast, take, output):
                click.echo(f"Warning: {warning}", err=True)
        click.echo(f"Wrote {output}")
        return
    for module in () if headless else ("PySide6", "moderngl"):
        require(module, "gui")
    listened, sent = list(map(_tracker, listen)), list(map(_receiver, send))
    setup = Setup(
        host=host, port=port, sources=sources, listen=listened, phone=phone, send=sent, record=record, play=play
    )
    with running(cast_of(rigs), setup) as show, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        click.echo(
            f"Listening on {show.server.host}:{show.server.port}" + f" with the token {show.token}" * bool(show.token)
        )
        if headless:
            show.run()
        else:
            from autorig_gui.launch import launch

            launch(show, give_up)


def _tracker(text: str) -> tuple[str, int, str | None]:
    from autorig.stage.trackers import PORTS

    if not (found := re.fullmatch(rf"(?i)({'|'.join(PORTS)})(?:=([0-9]{{1,5}}))?(?:@(.+))?", text)):
        raise InputError(f"--listen {text}: give one of {', '.join(PORTS)}, perhaps with =PORT and @ACTOR.")
    return found[1].lower(), int(found[2] or PORTS[found[1].lower()]), found[3]


def _receiver(text: str) -> tuple[str, int, str | None]:
    if not (found := re.fullmatch(r"(?i)vmc=\[?([^@]+?)\]?:([0-9]{1,5})(?:@(.+))?", text)):
        raise InputError(f"--send {text}: write it as vmc=127.0.0.1:39539, perhaps with @ACTOR.")
    return found[1], int(found[2]), found[3]
