-- One row per run that the judge $judge, $version has yet to score, with all that it is to be shown.
-- It takes parameters, so only the judging job runs it.
with sampled as (
    select
        * replace (
            wants_grade and $gives_grades as wants_grade,
            wants_completeness and ($gives_grades or not has_rule_completeness) as wants_completeness
        ),
    from judgeable_runs
    -- Ordering by a hash draws the same sample every time.
    qualify kind = 'offline'
        or row_number() over (partition by eval_id order by wants_faithfulness desc, run_hash, sample_id)
        <= $production_sample
),

earlier as (
    select eval_id, sample_id, variant, trial, run_hash, sample_hash, max(error) as earlier_error
    from judgments
    where source = 'model' and judge = $judge and judge_version = $version
    group by eval_id, sample_id, variant, trial, run_hash, sample_hash
),

pending as (
    select sampled.*, earlier.earlier_error, count(*) over () as pending_count
    from sampled
    left join earlier
        on (sampled.eval_id, sampled.sample_id, sampled.variant, sampled.trial, sampled.run_hash)
        = (earlier.eval_id, earlier.sample_id, earlier.variant, earlier.trial, earlier.run_hash)
        and sampled.sample_hash is not distinct from earlier.sample_hash
    where (sampled.wants_grade or sampled.wants_faithfulness or sampled.wants_completeness)
        and (earlier.run_hash is null or earlier.earlier_error is not null)
),

-- Runs that failed before go last, so that they never keep the others waiting.
chosen as (
    select
        *,
        row_number() over (
            order by earlier_error is not null, evaluated_at desc, eval_id, trial, variant, run_hash, sample_id
        ) as place,
    from pending
    qualify place <= $limit
),

results as (
    select
        place,
        list(
            -- json() spells out escaped Chinese.
            concat(
                tool, '(', coalesce(try(json(args))::varchar, args),
                ') returned ', coalesce(try(json(result))::varchar, result)
            )
            order by position
        ) as texts,
    from calls
    inner join chosen using (eval_id, sample_id, variant, trial)
    where result is not null
    group by place
)

select
    chosen.*,
    run_details.query,
    run_details.history,
    run_details.answer,
    case when chosen.wants_faithfulness then
        list_concat(
            list_transform(
                run_details.retrieved,
                lambda passage: concat('[' || passage.doc_id || ']' || chr(10), passage.text)
            ),
            results.texts
        )
    end as evidence,
    run_details.question_type,
    run_details.answerability,
    run_details.golden_answer,
    run_details.acceptable_answers,
    run_details.wrong_answers,
    run_details.key_points,
from chosen
inner join run_details using (eval_id, sample_id, variant, trial)
left join results using (place)
order by place
