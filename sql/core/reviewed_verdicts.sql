-- One row per verdict that a judge gave, and that still holds, on a run that a person graded.
with reviewed as (
    select
        eval_id,
        sample_id,
        variant,
        trial,
        run_scores.grade as person_grade,
        run_scores.sample_hash,
        runs.run_hash,
        runs.grade,
        runs.faithfulness,
        runs.completeness,
        answer_checks.rule_grade,
        count(*) over (partition by eval_id) as reviewed_count,
    from run_scores
    inner join runs using (eval_id, sample_id, variant, trial)
    inner join answer_checks using (eval_id, sample_id, variant, trial)
    where run_scores.grade_source = 'person'
),

stored as (
    select
        reviewed.*,
        coalesce(judgments.judge, judgments.source) as judge,
        judgments.judge_version,
        judgments.metric,
        judgments.label,
        judgments.value,
    from reviewed
    inner join judgments using (eval_id, sample_id, variant, trial, run_hash)
    where judgments.source <> 'person'
        and (judgments.sample_hash is null or judgments.sample_hash = reviewed.sample_hash)
),

verdicts as (
    select *, 1 as precedence from stored
    union all by name
    select *, 'rules' as judge, 'grade' as metric, rule_grade as label from reviewed
    union all by name
    select *, 'imported' as judge, 'grade' as metric, grade as label from reviewed
    union all by name
    select *, 'imported' as judge, 'faithfulness' as metric, faithfulness as value from reviewed
    union all by name
    select *, 'imported' as judge, 'completeness' as metric, completeness as value from reviewed
)

select
    eval_id,
    reviewed_count,
    judge,
    coalesce(judge_version, '') as judge_version,
    metric,
    person_grade,
    case when metric = 'grade' then label end as judge_grade,
    case when metric <> 'grade' then value end as score,
from verdicts
where metric <> 'refusal' and (judge_grade is not null or score is not null)
qualify row_number() over (
    partition by eval_id, sample_id, variant, trial, judge, coalesce(judge_version, ''), metric
    order by precedence nulls last, label, value
) = 1
