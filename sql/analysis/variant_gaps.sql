-- One row per sample of an evaluation that mostly passes in one wording and mostly fails in another.
with wordings as (
    select
        evals.eval_id,
        samples.sample_id,
        samples.query,
        samples.scenario,
        totals.variant,
        case when totals.variant = 0 then samples.query else samples.variants[totals.variant] end as wording,
        totals.pass_rate_numerator::double / totals.pass_rate_denominator as pass_rate,
    from wording_totals as totals
    inner join evals using (eval_id)
    inner join samples
        on evals.set_name = samples.set_name
        and evals.set_version = samples.set_version
        and totals.sample_id = samples.sample_id
    where totals.pass_rate_denominator > 0 and len(samples.variants) > 0
),

gaps as (
    select
        eval_id,
        sample_id,
        query,
        scenario,
        list(wording order by variant) filter (pass_rate > 0.5) as passing_wordings,
        list(wording order by variant) filter (pass_rate < 0.5) as failing_wordings,
        count(*) as wording_count,
        max(pass_rate) as best_pass_rate,
        min(pass_rate) as worst_pass_rate,
    from wordings
    group by eval_id, sample_id, query, scenario
    having best_pass_rate > 0.5 and worst_pass_rate < 0.5
)

select
    evals.eval_id,
    evals.evaluated_at,
    evals.kind,
    evals.system,
    evals.set_name,
    evals.set_version,
    gaps.* exclude (eval_id),
from gaps
inner join evals using (eval_id)
