-- One row per recorded amount of an evaluation, a slice or a tool: its interpolated percentiles.
-- They equal quantile_cont's, which holds every value in memory. Counts of equal amounts can spill to disk.
with sample_cells as (
    -- Samples in the very same slices are one cell, so that a run is counted once and not once a slice.
    select
        eval_id,
        sample_id,
        list({'dimension': dimension, 'value': value} order by dimension, value) as slices,
        dense_rank() over (order by eval_id, slices) as cell,
    from sample_slices
    where dimension <> 'overall'
    group by eval_id, sample_id
),

cell_slices as (
    select eval_id, cell, unnest(any_value(slices), recursive := true)
    from sample_cells
    group by eval_id, cell
),

cell_latencies as (
    select cell, latency_ms, count(*) as amount_count
    from run_scores
    inner join sample_cells using (eval_id, sample_id)
    group by cell, latency_ms
),

amounts as (
    select eval_id, 'overall' as dimension, 'all' as value, metric, amount, count(*) as amount_count
    from (
        select eval_id, columns(['latency_ms', 'input_tokens', 'output_tokens', 'cost'])::double
        from run_scores
    )
    unpivot (amount for metric in (latency_ms, input_tokens, output_tokens, cost))
    group by eval_id, metric, amount

    union all

    select eval_id, dimension, value, 'slice_latency_ms', latency_ms, sum(amount_count)::bigint
    from cell_latencies
    inner join cell_slices using (cell)
    group by eval_id, dimension, value, latency_ms

    union all

    select eval_id, 'tool', tool, 'duration_ms', duration_ms, count(*)
    from calls
    group by eval_id, tool, duration_ms
),

counted as (
    select
        eval_id,
        dimension,
        value,
        metric,
        amount,
        (sum(amount_count) over (series order by amount rows unbounded preceding))::bigint as running_count,
        (sum(amount_count) over series)::bigint - 1 as last_rank,
    from amounts
    where amount is not null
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
