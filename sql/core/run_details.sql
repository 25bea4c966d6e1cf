-- One row per run, with its scores and the sample that it was scored against.
select
    run_scores.*,
    evals.kind,
    evals.evaluated_at,
    coalesce(
        runs.query,
        case when runs.variant = 0 then samples.query else samples.variants[runs.variant] end
    ) as query,
    runs.answer,
    runs.error,
    runs.retrieved,
    runs.citations,
    runs.feedback,
    runs.session_id,
    runs.run_id,
    runs.run_hash,
    runs.extra,
    samples.history,
    samples.golden_answer,
    samples.acceptable_answers,
    samples.wrong_answers,
    samples.key_points,
    samples.source_docs,
    samples.paths,
    samples.extra as sample_extra,
from run_scores
inner join runs using (eval_id, sample_id, variant, trial)
inner join evals using (eval_id)
left join samples
    on run_scores.set_name = samples.set_name
    and run_scores.set_version = samples.set_version
    and run_scores.sample_id = samples.sample_id
