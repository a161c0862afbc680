"""A row's results, as a line of the table and as JSON."""

from dataclasses import asdict, dataclass, replace
from typing import Self

from process import Reply
from workloads import Workload

NOISE = 0.03
"""How far under a target of 1 still counts as a tie."""


@dataclass(frozen=True)
class Target:
    """Reaching either figure meets it."""

    ratio: float | None = None
    share: float | None = None

    def __str__(self) -> str:
        ratio = [] if self.ratio is None else [f"{self.ratio:g}"]
        share = [] if self.share is None else [f"{self.share:.0%}"]
        return "|".join(ratio + share) or "-"


BEYOND_CUB = Target(ratio=2, share=0.7)
"""For ragged rows on which another peer is faster than CUB."""


def target_for(workload: Workload, peers: dict[str, Reply]) -> Target:
    if workload.rows:
        times = _times(peers)
        if "cub" not in times:
            return Target()
        if min(times.values()) < (1 - NOISE) * times["cub"]:
            return BEYOND_CUB
    return Target(workload.target, workload.target_share)


@dataclass(frozen=True)
class Row:
    workload: Workload
    interface: str
    target: Target
    vecc: Reply
    peers: dict[str, Reply]
    copy_rate: float

    @property
    def name(self) -> str:
        return self.workload.name + ("" if self.interface == "vecc" else f"/{self.interface}")

    def through(self, interface: str, reply: Reply) -> Self:
        """The same work through another interface. From Python, the peers are Python's."""
        target, peers = self.target, self.peers
        if interface in ("array", "tensor"):
            target = Target(self.workload.python_target if interface == "array" else 1)
            peers = {name: {} if name == "cub" else each for name, each in peers.items()}
        timed = reply | {"bytes": self.vecc.get("bytes", 0)}
        return replace(self, interface=interface, target=target, vecc=timed, peers=peers)

    @property
    def ratio(self) -> float | None:
        """The fastest peer's time over vecc's."""
        times = _times(self.peers).values()
        return min(times) / self.vecc["seconds"] if times and "seconds" in self.vecc else None

    @property
    def share(self) -> float | None:
        """vecc's rate over the device's copy rate."""
        vecc = self.vecc
        return vecc["bytes"] / vecc["seconds"] / self.copy_rate if "seconds" in vecc else None

    @property
    def met(self) -> bool | None:
        least_ratio = 1 - NOISE if self.target.ratio == 1 else self.target.ratio
        pairs = [(self.ratio, least_ratio), (self.share, self.target.share)]
        verdicts = [got >= least for got, least in pairs if got is not None and least is not None]
        return any(verdicts) if verdicts else None

    def as_json(self) -> dict[str, object]:
        times = _times(self.peers)
        fastest = min(times, key=times.__getitem__, default=None)
        return asdict(self) | {
            "fastest": fastest,
            "ratio": self.ratio,
            "share": self.share,
            "met": self.met,
        }

    def as_line(self) -> str:
        share = self.share
        rates = (
            ["-", "-"] if share is None else [f"{share * self.copy_rate / 1e9:.0f}", f"{share:.0%}"]
        )
        times = [_microseconds(reply) for reply in self.peers.values()]
        ratio = "-" if self.ratio is None else f"{self.ratio:.2f}"
        cells = [_microseconds(self.vecc), *rates, *times, ratio, str(self.target)]
        return _line(self.name, cells) + {None: "", True: "  ok", False: "  MISS"}[self.met]


def heading(peers: list[str], copy_rate: float) -> str:
    columns = _line("µs a call", ["vecc", "GB/s", "of copy", *peers, "ratio", "target"])
    return f"The device copies at {copy_rate / 1e9:.0f} GB/s.\n{columns}"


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


def _times(peers: dict[str, Reply]) -> dict[str, float]:
    return {name: reply["seconds"] for name, reply in peers.items() if "seconds" in reply}


def _microseconds(reply: Reply) -> str:
    if "seconds" in reply:
        microseconds = reply["seconds"] * 1e6
        return f"{microseconds:.{2 if microseconds < 20 else 0}f}"
    return "failed" if "error" in reply else "-"


def _line(name: str, cells: list[str]) -> str:
    return f"{name:<36}" + "".join(f"{cell:>8}" for cell in cells)
