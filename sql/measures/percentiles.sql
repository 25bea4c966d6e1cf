-- One row per recorded amount of an evaluation, a slice or a tool: its interpolated percentiles.
-- They equal quantile_cont's, which holds every value in memory. Counts of equal amounts can spill to disk.
with amounts as (
    select eval_id, 'overall' as dimension, 'all' as value, metric, amount
    from (
        select eval_id, columns(['latency_ms', 'input_tokens', 'output_tokens', 'cost'])::double
        from run_scores
    )
    unpivot (amount for metric in (latency_ms, input_tokens, output_tokens, cost))

    union all

    select eval_id, dimension, value, 'slice_latency_ms', latency_ms
    from run_scores
    inner join sample_slices using (eval_id, sample_id)
    where dimension <> 'overall'

    union all

    select eval_id, 'tool', tool, 'duration_ms', duration_ms
    from calls
),

counted as (
    select
        eval_id,
        dimension,
        value,
        metric,
        amount,
        (sum(count(*)) over (series order by amount rows unbounded preceding))::bigint as running_count,
        (sum(count(*)) over series)::bigint - 1 as last_rank,
    from amounts
    where amount is not null
    group by eval_id, dimension, value, metric, amount
    window series as (partition by eval_id, dimension, value, metric)
),

neighbours as (
    select
        eval_id,
        dimension,
        value,
        metric,
        any_value(last_rank) as last_rank,
        min(amount) filter (running_count > last_rank * 50 // 100) as below_50,
        min(amount) filter (running_count > (last_rank * 50 + 99) // 100) as above_50,
        min(amount) filter (running_count > last_rank * 95 // 100) as below_95,
        min(amount) filter (running_count > (last_rank * 95 + 99) // 100) as above_95,
    from counted
    group by eval_id, dimension, value, metric
)

select
    eval_id,
    dimension,
    value,
    metric,
    below_50 + (above_50 - below_50) * (last_rank * 50 % 100) / 100 as p50,
    below_95 + (above_95 - below_95) * (last_rank * 95 % 100) / 100 as p95,
from neighbours
