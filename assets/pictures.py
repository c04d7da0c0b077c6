"""Makes the README's pictures from the real demo.

    python3 assets/pictures.py target/release/fleetdeck

Needs `pip install pexpect pillow pyte` and the font DejaVu Sans Mono.
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

import pexpect
import pyte
from PIL import Image, ImageDraw, ImageFont

CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 10
FONTS = {False: "DejaVuSansMono.ttf", True: "DejaVuSansMono-Bold.ttf"}
DEFAULTS = {False: ("d4d7dd", "16181d"), True: ("24292f", "ffffff")}


class Demo:
    """The console in a pseudo-terminal that has a dark or a light background."""

    def __init__(self, command: list[str], home: str, size: tuple[int, int], light: bool = False) -> None:
        self.light = light
        self.screen = pyte.Screen(*size)
        self.stream = pyte.ByteStream(self.screen)
        env = {"HOME": home, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.child: pexpect.spawn[bytes] = pexpect.spawn(command[0], command[1:], env=env, dimensions=size[::-1])
        self.child.delaybeforesend = None

    def play(self, keys: str, seconds: float = 0.8) -> None:
        self.child.send(keys)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with contextlib.suppress(pexpect.TIMEOUT):
                output = self.child.read_nonblocking(65536, timeout=0.05)
                self.answer(output)
                self.stream.feed(output)

    def answer(self, output: bytes) -> None:
        if b"\x1b]11;?" in output:
            for number, colour in zip((10, 11), DEFAULTS[self.light], strict=True):
                self.child.send(f"\x1b]{number};rgb:{colour[:2]}/{colour[2:4]}/{colour[4:]}\x1b\\")
            self.child.send("\x1b[?62c")
        if b"\x1b[6n" in output:
            self.child.send("\x1b[1;1R")

    def picture(self) -> Image.Image:
        ink, paper = DEFAULTS[self.light]
        size = (self.screen.columns * CELL_WIDTH + 2 * MARGIN, self.screen.lines * CELL_HEIGHT + 2 * MARGIN)
        image = Image.new("RGB", size, f"#{paper}")
        draw = ImageDraw.Draw(image)
        fonts = {bold: ImageFont.truetype(name, 15) for bold, name in FONTS.items()}
        for line in range(self.screen.lines):
            for column in range(self.screen.columns):
                cell = self.screen.buffer[line][column]
                front, back = shade(cell.fg, ink), shade(cell.bg, paper)
                front, back = (back, front) if cell.reverse else (front, back)
                x, y = MARGIN + column * CELL_WIDTH, MARGIN + line * CELL_HEIGHT
                draw.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), fill=back)
                draw.text((x, y), cell.data, font=fonts[cell.bold], fill=front)
        return image


def shade(name: str, default: str) -> str:
    name = default if name == "default" else name.removeprefix("bright").replace("brown", "olive")
    return f"#{name}" if set(name) <= set("0123456789abcdef") else name


def main() -> None:
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as home:
        demo = Demo([str(Path(sys.argv[1]).resolve()), "--demo"], home, (150, 32))
        demo.play("", 3)
        demo.picture().save(here / "home.png", optimize=True)
        demo.child.close()

        demo = Demo([str(Path(sys.argv[1]).resolve()), "--demo"], home, (100, 26), light=True)
        demo.play("")
        demo.play("5/workers\rw", 110)
        demo.picture().save(here / "watch.png", optimize=True)
        demo.child.close()


if __name__ == "__main__":
    main()
