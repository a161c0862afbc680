"""A row's results, as a line of the table and as JSON."""

from dataclasses import asdict, dataclass

from process import Reply

NOISE = 0.03
"""How far under a target of 1 still counts as a tie."""


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    target: float | None
    vecc: Reply
    peers: dict[str, Reply]

    @property
    def ratio(self) -> float | None:
        """The fastest peer's time over vecc's."""
        times = [reply["seconds"] for reply in self.peers.values() if "seconds" in reply]
        return min(times) / self.vecc["seconds"] if times and "seconds" in self.vecc else None

    @property
    def met(self) -> bool | None:
        if self.target is None or self.ratio is None:
            return None
        return self.ratio >= (1 - NOISE if self.target == 1 else self.target)

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"ratio": self.ratio, "met": self.met}

    def as_line(self) -> str:
        vecc = self.vecc
        rate = f"{vecc['bytes'] / vecc['seconds'] / 1e9:.0f}" if "seconds" in vecc else "-"
        times = [_microseconds(reply) for reply in self.peers.values()]
        ratio = "-" if self.ratio is None else f"{self.ratio:.2f}"
        target = "-" if self.target is None else f"{self.target:g}"
        verdict = {None: "", True: "  ok", False: "  MISS"}[self.met]
        return _line(self.name, [_microseconds(vecc), rate, *times, ratio, target]) + verdict


def heading(peers: list[str]) -> str:
    return _line("µs a call", ["vecc", "GB/s", *peers, "ratio", "target"])


def failures(rows: list[Row]) -> list[str]:
    """Each distinct error or reason to skip once, with where it first appeared."""
    first_seen: dict[tuple[str, str], str] = {}
    for row in rows:
        for contender, reply in ({"vecc": row.vecc} | row.peers).items():
            if why := why_untimed(reply):
                first_seen.setdefault((contender, why), row.name)
    return [f"{contender}, {name}: {error}" for (contender, error), name in first_seen.items()]


def why_untimed(reply: Reply) -> str:
    """One short line, which is empty if there is nothing to say."""
    if "skipped" in reply:
        return f"skipped: {reply['skipped']}"
    return " ".join(reply.get("error", "").split())[:240]


def _microseconds(reply: Reply) -> str:
    if "seconds" in reply:
        microseconds = reply["seconds"] * 1e6
        return f"{microseconds:.{2 if microseconds < 20 else 0}f}"
    return "failed" if "error" in reply else "-"


def _line(name: str, cells: list[str]) -> str:
    return f"{name:<26}" + "".join(f"{cell:>8}" for cell in cells)
