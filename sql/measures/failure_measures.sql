-- One row per failure type in one segment.
with involved as (
    select
        eval_id,
        {'sample_id': sample_id, 'variant': variant, 'trial': trial} as run,
        failure_type as first_type,
        unnest(failure_types) as involved_type,
        is_severe,
        is_lucky,
    from run_scores
    where not is_passed
)

select
    eval_id,
    involved_type as failure_type,
    count(*) as involved_run_count,
    count(*) filter (first_type = involved_type) as run_count,
    count(*) filter (first_type = involved_type and is_severe) as severe_count,
    count(*) filter (first_type = involved_type and is_lucky) as lucky_count,
    -- Early trials first, so that the examples are of different samples.
    min_by(run, (run.trial, run.variant, run.sample_id), 5) as example_runs,
from involved
group by eval_id, involved_type
order by eval_id, involved_type
