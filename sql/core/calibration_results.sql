-- One row per attempt of a person at a calibration batch. An item left blank is neither right nor wrong.
with known as (
    select batch, item_key, arg_max(label, annotation_number) as known_label
    from annotations
    where stage = 'answer_key'
    group by batch, item_key
),

sizes as (
    select batch, count(*) as item_count
    from known
    group by batch
),

attempts as (
    select
        annotator,
        batch,
        min(annotation_number) as attempt_number,
        max(annotated_at) as taken_at,
        count(distinct item_key) filter (label <> known_label) as wrong_count,
        count(distinct item_key) - wrong_count as correct_count,
    from standing_annotations
    inner join known using (batch, item_key)
    where stage = 'calibration'
    group by annotator, batch, coalesce(sheet_id, source_file)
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
