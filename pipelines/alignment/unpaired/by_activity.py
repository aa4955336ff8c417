"""Correspondence from joint logs alone, of two arms that did the same kind of job."""

from collections.abc import Callable

import numpy as np

from pipelines.alignment.pairing import AlignmentError
from pipelines.alignment.recording import Recording
from pipelines.alignment.unpaired.by_pose import Correspondence
from pipelines.alignment.unpaired.chart import FEWEST_STROKES, Chart, fit_chart
from pipelines.alignment.unpaired.matching import Match, carry, match_clouds
from pipelines.alignment.unpaired.polynomial import Polynomial
from pipelines.alignment.unpaired.settings import MatchSettings

#: Past these, a chart is not the tool's coordinates. See `Chart`.
_MOST_BEND, _MOST_UNEXPLAINED = 0.18, 0.2
#: A correlation from which on the strokes' times are taken to follow their lengths.
_TIMED = 0.6
#: With fewer strokes than this, a rival match can go unnoticed.
_ENOUGH_STROKES = 300
_REMEDY = (
    "Import the log with its tool poses (--tool-columns), or with four matched postures that are"
    " not in one plane (--postures)"
)


def by_activity(
    first: Recording,
    second: Recording,
    settings: MatchSettings,
    dimensions: int,
    anchors: tuple[np.ndarray, np.ndarray] | None = None,
) -> Correspondence:
    """From `first`'s joints to `second`'s. `anchors` are matching joint positions, if any."""
    mine, theirs = _chart(first, dimensions, "first"), _chart(second, dimensions, "second")
    landmarks = anchors and (mine.of_joints(anchors[0]), theirs.of_joints(anchors[1]))
    rng = np.random.default_rng(0)
    match = match_clouds(mine.ends, theirs.ends, rng, _keeps_lengths(mine, theirs), landmarks)
    strokes = min(len(chart.strokes.seconds) for chart in (mine, theirs))
    if match is None:
        also = " and the matched postures" if anchors else ""
        raise AlignmentError(
            f"no match of the logs agrees with how long their strokes take{also}. {_REMEDY}"
        )
    _judge(match, strokes, settings)
    figures = {
        "held_out_mismatch": match.mismatch,
        "runner_up_margin": match.margin,
        "stroke_bend": max(mine.bend, theirs.bend),
        "strokes": strokes,
    }
    return Correspondence(
        lambda q: theirs.to_joints(carry(mine.of_joints(q), match.affine)),
        {name: value for name, value in figures.items() if value is not None},
    )


def _chart(recording: Recording, dimensions: int, side: str) -> Chart:
    chart = fit_chart(recording, dimensions)
    if chart is None:
        raise AlignmentError(
            f"the {side} arm's log has fewer than {FEWEST_STROKES} moves from rest to rest, and"
            f" joint logs are matched by some hundreds of those. {_REMEDY}"
        )
    if chart.dimensions < dimensions:
        raise AlignmentError(
            f"the {side} arm's log moves in {chart.dimensions} independent ways, and this space"
            f" needs {dimensions}. Log more varied motion, or use --align time or dtw"
        )
    if chart.bend > _MOST_BEND or chart.unexplained > _MOST_UNEXPLAINED:
        raise AlignmentError(
            f"the {side} arm's joints do not show where its tool is: its moves stray from straight"
            f" lines by {chart.bend:.0%} of their length, and {dimensions} coordinates leave"
            f" {chart.unexplained:.0%} of the joints' spread unexplained. {_REMEDY}"
        )
    return chart


def _keeps_lengths(mine: Chart, theirs: Chart) -> Callable[[np.ndarray], bool]:
    """Long strokes take longer at any pace. Where both logs show that, a map must keep it true,
    which tells a workspace's long side from its short one.
    """
    moves, seconds = mine.moves, mine.strokes.seconds

    def law(chart: Chart) -> Polynomial:
        return Polynomial.fit(chart.moves, chart.strokes.seconds[:, None], degree=2)

    def agreement(predicted: np.ndarray, actual: np.ndarray) -> float:
        spreads = predicted.std() * actual.std()
        return float(np.cov(predicted[:, 0], actual)[0, 1] / (spreads + 1e-6 * actual.mean() ** 2))

    their_law = law(theirs)
    own = agreement(law(mine)(moves), seconds)
    timed = min(own, agreement(their_law(theirs.moves), theirs.strokes.seconds)) > _TIMED
    if not timed or min(len(seconds), len(theirs.strokes.seconds)) < _ENOUGH_STROKES:
        return lambda _: True
    return lambda affine: agreement(their_law(moves @ affine[:-1]), seconds) > 0.7 * own


def _judge(match: Match, strokes: int, settings: MatchSettings) -> None:
    """Raise unless the match is close, and clearly better than any other."""
    few = strokes < _ENOUGH_STROKES
    margin = match.margin if match.margin is not None else 0 if few else np.inf
    unsure = settings.least_margin is not None and margin < settings.least_margin
    far = settings.largest_mismatch is not None and match.mismatch > settings.largest_mismatch
    if (far and not (few and unsure)) or (unsure and match.differ):
        raise AlignmentError(
            "the logs are not of one kind of job: at the best match, the places where the arms stop"
            f" are still {match.mismatch:.2f} standard deviations apart, held out. {_REMEDY}"
        )
    if unsure:
        raise AlignmentError(
            "the logs fit two different alignments about equally, as symmetric or short logs do:"
            f" the best leads by {max(margin, 0):.1f} standard errors over {strokes} strokes, and"
            f" needs {settings.least_margin:g}. Log more of a job that favours one side, one"
            f" end and one height of the workspace. Or {_REMEDY[0].lower()}{_REMEDY[1:]}"
        )
