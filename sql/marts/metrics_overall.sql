-- One row per evaluation. The contract lists the columns that are kept.
with amounts as (
    select
        eval_id,
        any_value(columns('p50|p95')) filter (metric = 'latency_ms') as '\0_latency_ms',
        any_value(columns('p50|p95')) filter (metric = 'input_tokens') as '\0_input_tokens',
        any_value(columns('p50|p95')) filter (metric = 'output_tokens') as '\0_output_tokens',
        any_value(columns('p50|p95')) filter (metric = 'cost') as '\0_cost',
    from percentiles
    where dimension = 'overall'
    group by eval_id
)

select *
from slice_metrics
left join amounts using (eval_id)
where slice_metrics.dimension = 'overall'
