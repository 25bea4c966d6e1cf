-- One row per attempt of a person at a calibration batch. An item left blank is neither right nor wrong.
with sizes as (
    select batch, count(*) as item_count
    from known_answers
    group by batch
),

attempts as (
    select
        given.annotator,
        batch,
        min(given.annotation_number) as attempt_number,
        max(given.annotated_at) as taken_at,
        count(distinct item_key) filter (given.label <> known_answers.label) as wrong_count,
        count(distinct item_key) - wrong_count as correct_count,
    from standing_annotations as given
    inner join known_answers using (batch, item_key)
    where given.stage = 'calibration'
    group by given.annotator, batch, coalesce(given.sheet_id, given.source_file)
)

select
    attempts.*,
    item_count,
    correct_count / item_count as accuracy,
    case
        when accuracy >= needed.value then 'passed'
        when (item_count - wrong_count) / item_count < needed.value then 'failed'
        else 'unfinished'
    end as outcome,
from attempts
inner join sizes using (batch)
inner join applied_settings as needed on needed.name = 'review.admission_accuracy'
