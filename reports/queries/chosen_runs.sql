-- The runs that a report shows, most wanted first. Outcomes take turns, and within one outcome so do
-- scenarios and tools, so that a rare failure is not crowded out by a common one.
with blamed as (
    select sample_id, variant, trial, arg_max(tool, (penalty, tool)) as tool
    from deviations
    where eval_id = $eval_id
    group by all
),

attempts as (
    select
        sample_id,
        variant,
        trial,
        scenario,
        blamed.tool,
        least(coalesce(call_count, 0), $max_calls_per_run) as call_count,
        (failure_type, is_passed, is_lucky, sentiment, failed_call_count > 0, duplicate_call_count > 0) as outcome,
        row_number() over (partition by sample_id order by is_passed nulls last, trial, variant) as attempt,
        list_contains($named_samples::varchar[], sample_id) as is_named,
    from run_scores
    left join blamed using (sample_id, variant, trial)
    where eval_id = $eval_id
),

spread as (
    select
        *,
        row_number() over (partition by outcome, scenario, tool order by attempt, sample_id) as place,
    from attempts
),

queued as (
    select
        *,
        case
            when is_named and attempt = 1 then 0
            else row_number() over (partition by outcome order by place, scenario, tool)
        end as turn,
    from spread
    order by turn, outcome, sample_id
    limit $max_runs
)

select $eval_id as eval_id, sample_id, variant, trial, attempt
from queued
qualify sum(call_count) over (order by turn, outcome, sample_id) <= $max_calls
order by turn, outcome, sample_id
