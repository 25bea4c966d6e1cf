-- One row per judge and metric of an evaluation, held against people's grades on the same runs.
with ranked as (
    select
        *,
        person_grade <> 'wrong' as is_passed,
        -- Ties share their mean rank.
        rank() over (partition by eval_id, judge, judge_version, metric order by score)
        + (count(*) over (partition by eval_id, judge, judge_version, metric, score) - 1) / 2 as score_rank,
    from reviewed_verdicts
),

counts as (
    select
        eval_id,
        judge,
        judge_version,
        metric,
        reviewed_count,
        count(*) as compared_count,
        sum((judge_grade = person_grade)::integer) as agreement_count,
        sum(((judge_grade <> 'wrong') = is_passed)::integer) as pass_agreement_count,
        sum((judge_grade = 'wrong')::integer) as wrong_count,
        sum((judge_grade = 'wrong')::integer * is_passed::integer) as false_wrong_count,
        sum((judge_grade = 'golden')::integer) as golden_count,
        sum((judge_grade = 'golden')::integer * (person_grade <> 'golden')::integer) as false_golden_count,
        count(*) filter (person_grade = 'golden') as person_golden_count,
        count(*) filter (is_passed) as passed_count,
        count(*) filter (not is_passed) as failed_count,
        sum(score_rank) filter (is_passed and score is not null) as passed_rank_sum,
        avg(score order by score) filter (is_passed) as passed_mean,
        avg(score order by score) filter (not is_passed) as wrong_mean,
    from ranked
    group by eval_id, judge, judge_version, metric, reviewed_count
)

select
    counts.*,
    evals.* exclude (eval_id),
    compared_count / reviewed_count as coverage,
    agreement_count / compared_count as agreement_rate,
    pass_agreement_count / compared_count as pass_agreement_rate,
    false_wrong_count / nullif(wrong_count, 0) as false_wrong_rate,
    false_golden_count / nullif(golden_count, 0) as false_golden_rate,
    golden_count * person_golden_count
    + (compared_count - golden_count - wrong_count) * (passed_count - person_golden_count)
    + wrong_count * failed_count as chance_pairs,
    (agreement_count * compared_count - chance_pairs)
    / nullif(compared_count * compared_count - chance_pairs, 0) as kappa,
    (passed_rank_sum - passed_count * (passed_count + 1) / 2) / nullif(passed_count * failed_count, 0) as auc,
from counts
inner join evals using (eval_id)
