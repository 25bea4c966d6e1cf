-- One row per run that has an answer, with what a model could judge it against.
with results as (
    select
        eval_id,
        sample_id,
        variant,
        trial,
        count(result) as result_count,
        count(distinct tool) filter (result is null and status = 'ok') as unrecorded_tool_count,
    from calls
    group by eval_id, sample_id, variant, trial
)

select
    eval_id,
    sample_id,
    variant,
    trial,
    run_details.kind,
    run_details.evaluated_at,
    run_details.run_hash,
    run_details.sample_hash,
    len(list_filter(run_details.retrieved, lambda passage: passage.text is not null)) as passage_count,
    -- Retrieval that found nothing is evidence too. But a claim may rest on what was not recorded,
    -- so all must be, except the result of the one tool that fetched the passages.
    (run_details.retrieved is not null or coalesce(results.result_count, 0) > 0)
    and passage_count is not distinct from len(run_details.retrieved)
    and coalesce(results.unrecorded_tool_count, 0) <= least(coalesce(passage_count, 0), 1) as wants_faithfulness,
    -- A reference that the answer equals is surer than any model.
    coalesce(answer_checks.rule_reason, '') not like 'matches%' as is_unmatched,
    is_unmatched and coalesce(
        run_details.golden_answer is not null
        or len(run_details.acceptable_answers) > 0
        or len(run_details.wrong_answers) > 0
        or len(run_details.key_points) > 0
        or run_details.answerability in ('unanswerable', 'boundary'),
        false
    ) as wants_grade,
    coalesce(answer_checks.rule_reason, '') <> 'matches_golden'
    and coalesce(len(run_details.key_points) > 0, false) as wants_completeness,
    answer_checks.rule_completeness is not null as has_rule_completeness,
from run_details
inner join answer_checks using (eval_id, sample_id, variant, trial)
left join results using (eval_id, sample_id, variant, trial)
where run_details.error is null
    and regexp_matches(run_details.answer, '\S')
    and answer_checks.rule_reason is distinct from 'no_answer'
