-- One row per evaluation: the figures that contracts/quality.toml sets limits on. Null: nothing to check.
with dimensions as (
    select
        eval_id,
        sum(run_count) as run_count,
        coalesce(sum(sample_count) filter (value = 'unanswerable' and dimension = 'answerability'), 0)
            as unanswerable_count,
        coalesce(sum(sample_count) filter (value = 'abnormal' and dimension = 'flow'), 0) as abnormal_count,
    from metrics_by_scenario
    where dimension <> 'tag'
    group by eval_id, dimension
),

slices as (
    select
        eval_id,
        min(run_count) as least_run_count,
        max(run_count) as most_run_count,
        sum(unanswerable_count) as unanswerable_count,
        sum(abnormal_count) as abnormal_count,
    from dimensions
    group by eval_id
),

tools as (
    select eval_id, sum(call_count) as call_count, sum(deviation_count) as deviation_count
    from metrics_by_tool
    group by eval_id
),

failures as (
    select eval_id, sum(run_count) as run_count
    from metrics_by_failure
    group by eval_id
),

rates as (
    select eval_id, [*columns('_(rate|accuracy|recall|score|coverage)$')] as row_rates from metrics_overall
    union all
    select eval_id, [*columns('_(rate|accuracy|recall|score|coverage)$')] from metrics_by_scenario
    union all
    select eval_id, [*columns('_(rate|accuracy)$')] from metrics_by_tool
    union all
    select eval_id, [share] from metrics_by_failure
),

ranges as (
    select eval_id, count(*) filter (list_min(row_rates) < 0 or list_max(row_rates) > 1) as bad_row_count
    from rates
    group by eval_id
),

stored as (
    select
        *,
        median(run_count) over (
            partition by kind, set_name order by evaluated_at, eval_id rows between 5 preceding and 1 preceding
        ) as usual_run_count,
    from evals
)

select
    eval_id,
    coalesce(metrics_overall.run_count, 0) - stored.run_count as runs_reconcile,
    case when stored.kind = 'offline' then
        abs(coalesce(slices.least_run_count, 0) - stored.run_count)
        + abs(coalesce(slices.most_run_count, 0) - stored.run_count)
    end as slices_reconcile,
    coalesce(tools.call_count, 0) - metrics_overall.invalid_call_rate_denominator as calls_reconcile,
    coalesce(tools.deviation_count, 0) - metrics_overall.deviation_count as deviations_reconcile,
    coalesce(failures.run_count, 0) - metrics_overall.failed_count as failures_reconcile,
    ranges.bad_row_count as rates_in_range,
    1 - metrics_overall.unrun_sample_count / metrics_overall.sample_count as sample_coverage,
    stored.run_count / nullif(stored.usual_run_count, 0) as volume_ratio,
    slices.unanswerable_count as unanswerable_samples,
    slices.abnormal_count as abnormal_samples,
    case when metrics_overall.process_score is not null then metrics_overall.inexact_count end as inexact_pairings,
from stored
left join metrics_overall using (eval_id)
left join slices using (eval_id)
left join tools using (eval_id)
left join failures using (eval_id)
left join ranges using (eval_id)
