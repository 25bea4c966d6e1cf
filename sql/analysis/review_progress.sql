-- One row per set: how far the review of its draft, or else its latest version, has come.
with counts as (
    select
        set_name,
        count(*) as sample_count,
        count(*) filter (is_reviewed) as reviewed_count,
        count(*) filter (next_stage = 'author') as for_author_count,
        count(*) filter (next_stage = 'peer') as for_peer_count,
        count(*) filter (next_stage = 'expert') as for_expert_count,
    from sample_reviews
    group by set_name
)

select counts.*, checked_count, fault_count, next_rate
from counts
left join spot_checks using (set_name)
