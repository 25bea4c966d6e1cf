-- One row per run and metric: the judgment that counts, of those that have not lapsed.
select eval_id, sample_id, variant, trial, metric, value, label
from judgments
inner join runs using (eval_id, sample_id, variant, trial, run_hash)
inner join run_scores using (eval_id, sample_id, variant, trial)
where
    (value is not null or label is not null)
    and (judgments.sample_hash is null or judgments.sample_hash = run_scores.sample_hash)
qualify row_number() over (
    partition by eval_id, sample_id, variant, trial, metric
    order by list_position(['person', 'imported', 'model'], source), judged_at desc, judge, judge_version desc
) = 1
