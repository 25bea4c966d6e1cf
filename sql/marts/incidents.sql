-- One row per distinct incident, from its first report through to the evaluation that showed it fixed.
with cases as (
    from incident_cases
),

pool as (
    select
        incident_id,
        arg_min(query, (reported_at, report_id)) as query,
        arg_min(answer, (reported_at, report_id)) as answer,
        arg_min(scenario, (reported_at, report_id)) as scenario,
        count(*) as report_count,
        min(reported_at) as first_reported_at,
        max(reported_at) as last_reported_at,
    from cases
    group by incident_id
),

triaged as (
    -- Erasing a value from a question gives its incident another id, so a triage follows its report.
    select coalesce(cases.incident_id, incident_triages.incident_id) as current_id, incident_triages.*
    from incident_triages
    left join cases using (report_source, report_id)
    qualify triage_number = max(triage_number) over (partition by current_id)
),

trials as (
    select
        set_name,
        sample_id,
        sample_hash,
        eval_id,
        case when not bool_and(is_passed) then false when count(is_passed) = count(*) then true end as is_passed,
    from run_scores
    semi join triaged using (set_name, sample_id)
    group by all
),

-- The newest agent version decides, even if an older one is run again later as a baseline.
dated as (
    select
        eval_id,
        evaluated_at,
        (min(evaluated_at) over (partition by set_name, coalesce(system, eval_id)), evaluated_at, eval_id) as position,
    from evals
    anti join unstable_evals using (eval_id)
),

results as (
    select
        set_name,
        sample_id,
        sample_hash,
        arg_max(eval_id, position) as eval_id,
        arg_max(is_passed, position) as is_passed,
        min(evaluated_at) filter (is_since_last_failure) as first_passed_at,
        max(evaluated_at) filter (is_since_last_failure) as last_passed_at,
    from (
        select
            *,
            bool_and(is_passed) over (
                partition by set_name, sample_id, sample_hash order by position desc
            ) as is_since_last_failure,
        from trials
        inner join dated using (eval_id)
        where is_passed is not null
    )
    group by all
)

select
    pool.incident_id,
    pool.query,
    pool.answer,
    coalesce(triaged.scenario, pool.scenario) as scenario,
    pool.report_count,
    first_reported_at,
    last_reported_at,
    case
        when triage is null then 'new'
        when triage = 'one_off' then if(pool.report_count > triaged.report_count, 'recurred', 'one_off')
        when triaged.sample_id is null then 'needs_reference'
        when not coalesce(published.must_pass, false) then case
            when working.status is distinct from 'active' or not working.must_pass then 'retired'
            when content_reviews.is_reviewed then 'unpublished'
            else 'in_review'
        end
        when results.is_passed is null then 'untested'
        when not results.is_passed then 'failing'
        when last_reported_at > last_passed_at and pool.report_count > triaged.report_count then 'recurred'
        else 'fixed'
    end as state,
    state not in ('one_off', 'fixed', 'retired') as is_open,
    case state when 'fixed' then first_passed_at when 'one_off' then triaged_at end as closed_at,
    triage,
    triaged_by,
    triaged_at,
    note,
    triaged.set_name,
    triaged.sample_id,
    results.eval_id,
from pool
left join triaged on pool.incident_id = triaged.current_id
left join working_samples as working using (set_name, sample_id)
left join current_samples as published using (set_name, sample_id)
left join content_reviews
    on (working.set_name, working.sample_id, working.sample_hash)
    = (content_reviews.set_name, content_reviews.sample_id, content_reviews.sample_hash)
left join results
    on (published.set_name, published.sample_id, published.sample_hash)
    = (results.set_name, results.sample_id, results.sample_hash)
