"""Scoring the segments that are new or out of date."""

from evalmart.build.stages import score_segment
from evalmart.build.stamps import SegmentStamps
from evalmart.warehouse import Transaction


def refresh_segments(transaction: Transaction) -> None:
    if not transaction.segments():
        return
    stamps = SegmentStamps(transaction)
    for segment in transaction.segments():
        if stages := stamps.stale_stages(segment):
            for table, part in score_segment(transaction, segment, stages).items():
                if part:
                    transaction.adopt(table, segment, part)
                else:
                    transaction.delete(table, segment)
            stamps.mark_fresh(segment)
