"""Which figures of a run are answers, and how far two runs may differ in them."""

import math
from dataclasses import dataclass

from timing import Figures


@dataclass(frozen=True)
class Slack:
    """Relative. Where `better` is 1 or -1, gasket may be any amount above or below a peer."""

    own: float = 1e-9
    peer: float = 1e-9
    better: int = 0
    at_least: float = 0
    """Against a peer, and not relative."""


COUNTS = "edges reached farthest components communities triangles highest_core highest_degree"
ANSWERS = {
    **dict.fromkeys(
        f"{COUNTS} tokens log_likelihood diameter mean_clustering highest_betweenness".split(),
        Slack(),
    ),
    "checksum": Slack(0),
    "highest_rank": Slack(peer=1e-3),  # GAP sums in single precision
    "colors": Slack(peer=math.inf, better=-1),  # both are greedy, in different orders
    "modularity": Slack(peer=0.03, better=1, at_least=0.005),
    "replication_factor": Slack(0.1, 0.1, -1),
    "test_score": Slack(1e-3, 0.05),
    "test_rmse": Slack(0.03, 0.1, -1),
    "objective": Slack(1e-3, 1e-3, -1),
    "inertia": Slack(peer=0.05, better=-1),
    "mean_belief": Slack(1e-2),
    "mean_score": Slack(1e-5, 1e-4),
}


def disagreements(ours: Figures, theirs: Figures, with_peer: bool) -> list[str]:
    found = []
    for name in sorted(ours.keys() & theirs.keys() & ANSWERS.keys()):
        slack = ANSWERS[name]
        difference = ours[name] - theirs[name]
        if with_peer and difference * slack.better > 0:
            continue
        size = abs(theirs[name])
        allowed = max(size * slack.peer, slack.at_least) if with_peer else size * slack.own
        if not abs(difference) <= allowed:
            found.append(f"{name} is {theirs[name]:.10g}, against gasket's {ours[name]:.10g}")
    return found
