-- One row per failure type of an evaluation. The contract lists the columns that are kept.
with sums as (
    select eval_id, failure_type, sum(columns('_count$'))::bigint
    from failure_measures
    group by eval_id, failure_type
),

examples as (
    select
        eval_id,
        failure_type,
        min_by(run, (run.trial, run.variant, run.sample_id), 5) as example_runs,
    from (select eval_id, failure_type, unnest(example_runs) as run from failure_measures)
    group by eval_id, failure_type
)

select
    sums.*,
    evals.* exclude (eval_id, run_count),
    examples.example_runs,
    (sum(sums.run_count) over (partition by eval_id))::bigint as failed_count,
    sums.run_count / failed_count as share,
from sums
inner join evals using (eval_id)
inner join examples using (eval_id, failure_type)
