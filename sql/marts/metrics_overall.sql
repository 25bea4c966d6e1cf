-- One row per evaluation. The contract lists the columns that are kept.
with percentiles as (
    select
        eval_id,
        quantile_cont(columns(['latency_ms', 'input_tokens', 'output_tokens', 'cost'])::double, [0.5, 0.95]),
    from run_scores
    group by eval_id
)

select
    slice_metrics.*,
    percentiles.latency_ms[1] as p50_latency_ms,
    percentiles.latency_ms[2] as p95_latency_ms,
    percentiles.input_tokens[1] as p50_input_tokens,
    percentiles.input_tokens[2] as p95_input_tokens,
    percentiles.output_tokens[1] as p50_output_tokens,
    percentiles.output_tokens[2] as p95_output_tokens,
    percentiles.cost[1] as p50_cost,
    percentiles.cost[2] as p95_cost,
from slice_metrics
left join percentiles using (eval_id)
where slice_metrics.dimension = 'overall'
