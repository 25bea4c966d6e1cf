-- One row per slice of an offline evaluation. The contract lists the columns that are kept.
with latencies as (
    select eval_id, dimension, value, p50 as p50_latency_ms, p95 as p95_latency_ms
    from percentiles
    where metric = 'slice_latency_ms' and dimension <> 'overall'
)

select *
from slice_metrics
left join latencies using (eval_id, dimension, value)
where slice_metrics.dimension <> 'overall'
