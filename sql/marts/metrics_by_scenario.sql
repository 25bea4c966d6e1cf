-- One row per slice of an offline evaluation. The contract lists the columns that are kept.
with percentiles as (
    select
        eval_id,
        sample_slices.dimension,
        sample_slices.value,
        quantile_cont(run_scores.latency_ms, [0.5, 0.95]) as latency_ms,
    from run_scores
    inner join sample_slices using (eval_id, sample_id)
    where run_scores.latency_ms is not null and sample_slices.dimension <> 'overall'
    group by all
)

select
    slice_metrics.*,
    percentiles.latency_ms[1] as p50_latency_ms,
    percentiles.latency_ms[2] as p95_latency_ms,
from slice_metrics
left join percentiles using (eval_id, dimension, value)
where slice_metrics.dimension <> 'overall'
