-- One row per person who has passed or failed a calibration batch.
with decided as (
    select
        *,
        bool_or(outcome = 'failed') over (
            partition by annotator order by taken_at desc, attempt_number desc
        ) as is_before_a_failure,
    from calibration_results
    where outcome <> 'unfinished'
)

select
    annotator,
    arg_max(accuracy, (taken_at, attempt_number)) as accuracy,
    arg_max(item_count, (taken_at, attempt_number)) as item_count,
    bool_or(outcome = 'failed') as has_failed,
    min(taken_at) filter (not is_before_a_failure) as admitted_at,
from decided
group by annotator
