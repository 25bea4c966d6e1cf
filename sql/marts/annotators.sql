-- One row per person who has labelled.
with people as (
    select annotator, count(*) as label_count, max(annotated_at) as last_annotated_at
    from standing_annotations
    group by annotator
),

counted as (
    select annotator, count(*) as label_count
    from counted_annotations
    group by annotator
),

consistency as (
    select annotator, count(*) as retested_count, count(*) filter (label = first_label) as consistent_count
    from retests
    group by annotator
)

select
    annotator,
    case
        when admissions.admitted_at is not null then 'admitted'
        when admissions.has_failed then 'retraining'
        else 'untested'
    end as status,
    admissions.accuracy as calibration_accuracy,
    admissions.item_count as calibration_item_count,
    people.label_count,
    coalesce(counted.label_count, 0) as counted_label_count,
    coalesce(consistency.retested_count, 0) as retested_count,
    coalesce(consistency.consistent_count, 0) as consistent_count,
    consistency.consistent_count / consistency.retested_count as consistency_rate,
    people.last_annotated_at,
from people
left join admissions using (annotator)
left join counted using (annotator)
left join consistency using (annotator)
