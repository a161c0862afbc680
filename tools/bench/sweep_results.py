"""A sweep's results, as JSON and as text."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from process import Reply
from report import why_untimed
from sweep_points import Point

GOOD = 0.9
POOR = 0.7


@dataclass
class Results:
    versions: dict[str, str]
    copy_rate: float
    """Bytes read plus bytes written a second."""
    replies: dict[Point, dict[str, Reply]] = field(default_factory=dict)
    """By contender, of those that were meant to time the point."""

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = json.loads(path.read_text())
        replies = {Point(**each["point"]): each["replies"] for each in saved["points"]}
        return cls(saved["versions"], saved["copy_rate"], replies)

    def save(self, path: Path) -> None:
        points = [
            {
                "point": vars(point),
                "shape": point.shape,
                "bytes": point.charged_bytes,
                "replies": replies,
            }
            for point, replies in self.replies.items()
        ]
        saved = {"versions": self.versions, "copy_rate": self.copy_rate, "points": points}
        # A run that is killed still leaves a whole file.
        draft = path.with_name(path.name + ".part")
        draft.write_text(json.dumps(saved) + "\n")
        draft.replace(path)

    def shares(self, contender: str, key: str = "seconds") -> dict[Point, float]:
        """Of the copy rate, at the points where the contender has such a time."""
        return {
            point: point.charged_bytes / replies[contender][key] / self.copy_rate
            for point, replies in self.replies.items()
            if key in replies.get(contender, {})
        }

    def table(self) -> str:
        shares = self.shares("vecc")
        rows: dict[str, list[str]] = defaultdict(list)
        for point in self.replies:
            label = f"{point.layout:<8}{point.function:<11}{point.type}"
            rows[label].append(_percentage(shares.get(point)))
        lengths = dict.fromkeys(point.length for point in self.replies)
        lines = [("", [_abbreviated(length) for length in lengths]), *rows.items()]
        title = (
            f"vecc's percentage of the copy rate, {self.copy_rate / 1e9:.0f} GB/s, by length. "
            f"A dot is {GOOD:.0%} or more, and ! is a failure.\n"
        )
        return title + "\n".join(
            f"{label:<23}" + "".join(f"{cell:>4}" for cell in cells) for label, cells in lines
        )

    def summary(self, contender: str) -> str:
        """The two figures, and how many points went untimed for each reason."""
        asked = {
            point: each[contender] for point, each in self.replies.items() if contender in each
        }
        # A failure counts against vecc alone, since a peer's may be the fault of this benchmark.
        shares = dict.fromkeys(asked, 0.0) if contender == "vecc" else {}
        shares |= self.shares(contender, "least_seconds") | self.shares(contender)
        good = sum(share >= GOOD for share in shares.values())
        poor = sum(share < POOR for share in shares.values())
        total = max(1, len(shares))
        lines = [
            f"{contender}: of {len(shares)} points, {good} ({good / total:.1%}) reach {GOOD:.0%} "
            f"of the copy rate, and {poor} ({poor / total:.1%}) fall under {POOR:.0%}"
        ]
        reasons = {point: why_untimed(reply) for point, reply in asked.items()}
        for why, count in Counter(filter(None, reasons.values())).most_common(10):
            first = next(point for point in reasons if reasons[point] == why)
            lines.append(f"  {count}, such as {first.name}: {why}")
        return "\n".join(lines)


def _percentage(share: float | None) -> str:
    if share is None:
        return "!"
    return "." if share >= GOOD else str(int(100 * share))


def _abbreviated(length: int) -> str:
    if length < 1000:
        return str(length)
    if length < 10**5:
        return f"{length // 1000}k"
    return f".{length // 10**5}M" if length < 10**6 else f"{length // 10**6}M"
