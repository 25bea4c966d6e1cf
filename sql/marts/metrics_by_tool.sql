-- One row per tool of an evaluation. The contract lists the columns that are kept.
with sums as (
    select
        eval_id,
        tool,
        sum(columns('_count$'))::bigint,
        sum(penalty)::double as total_penalty,
        sum(total_duration_ms)::double as total_duration_ms,
    from tool_measures
    group by eval_id, tool
),

durations as (
    select eval_id, value as tool, p50, p95
    from percentiles
    where dimension = 'tool' and metric = 'duration_ms'
)

select
    sums.*,
    evals.* exclude (eval_id),
    case when judged_call_count + required_step_count > 0 then total_penalty end as penalty,
    correct_step_count / nullif(required_step_count, 0) as tool_call_accuracy,
    (required_step_count - routing_error_count) / nullif(required_step_count, 0) as routing_accuracy,
    argument_ok_step_count / nullif(argument_checked_step_count, 0) as argument_accuracy,
    failed_call_count / nullif(call_count, 0) as failure_rate,
    invalid_call_count / nullif(call_count, 0) as invalid_call_rate,
    recovered_episode_count / nullif(episode_count, 0) as recovery_rate,
    total_duration_ms / nullif(timed_call_count, 0) as avg_duration_ms,
    durations.p50 as p50_duration_ms,
    durations.p95 as p95_duration_ms,
from sums
inner join evals using (eval_id)
left join durations using (eval_id, tool)
