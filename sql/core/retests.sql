-- One row per person and item that they labelled again long enough after to have forgotten it.
with labels as (
    select *, (annotated_at, annotation_number) as position
    from standing_annotations
    where stage <> 'answer_key'
),

firsts as (
    select * from labels qualify position = min(position) over (partition by annotator, item_key)
)

select
    later.* exclude (position),
    firsts.label as first_label,
    firsts.comment as first_comment,
from labels as later
inner join firsts using (annotator, item_key)
inner join applied_settings as wait on wait.name = 'review.retest_days'
where later.annotated_at >= firsts.annotated_at + to_seconds(86400 * wait.value)
qualify later.position = max(later.position) over (partition by later.annotator, later.item_key)
