"""The draft of a note. The same labels always give the same words, and every figure is read from them."""

from indexer.insights.cohort import Cohort
from indexer.insights.note import illustration, procedure, words
from indexer.insights.note.comparison import comparison
from indexer.insights.note.drafts import Drafted, DraftParagraph
from indexer.insights.note.facts import Facts, Named
from indexer.insights.note.happenings import Happening, happenings, sentence
from indexer.insights.note.summary import summary
from indexer.privacy.checked_stills import CheckedStills

MOST_PHASES = 16
MOST_ADVERSE_PICTURES = 4


def draft(facts: Facts, peers: Cohort, stills: CheckedStills) -> list[DraftParagraph]:
    steps, recurring = procedure.in_telling_order(facts)
    by_length = sorted(facts.phases, key=lambda phase: -phase.total_us)
    brief, untold, told = by_length[MOST_PHASES:], happenings(facts), []
    for place, phase in enumerate(each for each in steps + recurring if each not in brief):
        paragraph = DraftParagraph(f"phase-{phase.key}", "Procedure", [*procedure.account(facts, phase, place)])
        if phase in steps:
            paragraph.sentences += illustration.of_phase(facts, stills, phase)
        stays = facts.stays(phase)
        told.append((paragraph, [each.starting_in(stays) for each in untold]))
        untold = [each.starting_in(stays, inside=False) for each in untold]
    told.append((DraftParagraph("elsewhere", "Procedure", _briefly(brief)), untold))
    _add_happenings(facts, stills, told)
    return [
        DraftParagraph("summary", "Summary", list(summary(facts))),
        DraftParagraph("comparison", "Against other cases", list(comparison(facts, peers))),
        *(paragraph for paragraph, _ in told if paragraph.sentences),
    ]


def _briefly(phases: list[Named]) -> list[Drafted]:
    if not phases:
        return []
    total, count = words.length(sum(each.total_us for each in phases)), words.counted(len(phases), "shorter phase")
    return [Drafted("brief", f"Another {total} went to {count}.", min(each.start_us for each in phases))]


def _add_happenings(facts: Facts, stills: CheckedStills, told: list[tuple[DraftParagraph, list[Happening]]]) -> None:
    """The longest adverse ones are pictured."""
    found = [(paragraph, each) for paragraph, own in told for each in own if len(each.episodes)]
    for paragraph, happening in sorted(found, key=lambda pair: pair[1].episodes.start[0]):
        paragraph.sentences.append(sentence(facts, happening))
    adverse = sorted((pair for pair in found if pair[1].is_adverse), key=lambda pair: -pair[1].episodes.duration.max())
    for paragraph, happening in adverse[:MOST_ADVERSE_PICTURES]:
        paragraph.sentences += illustration.of_happening(stills, happening)
