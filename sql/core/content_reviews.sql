-- One row per content of a sample that has had a review: who has seen it, and who must see it next.
with verdicts as (
    select
        *,
        (annotated_at, annotation_number) as position,
        bool_or(stage = 'author') over (partition by item_key, annotator) as is_by_an_author,
    from counted_annotations
    where item_type = 'sample' and metric = 'verdict' and stage in ('author', 'peer', 'expert')
    qualify position = max(position) over (partition by item_key, annotator, stage)
),

stages as (
    select
        set_name,
        sample_id,
        sample_hash,
        any_value(expert_reason) as standing_reason,
        max(annotated_at) as reviewed_at,
        list_sort(list(annotator) filter (stage = 'author')) as authors,
        arg_max(label, position) filter (stage = 'author') as author_label,
        list_sort(list(annotator) filter (stage = 'peer')) as peers,
        max(position) filter (stage = 'peer' and label = 'reject') as objection,
        arg_max(annotator, position) filter (stage = 'expert') as expert,
        arg_max(label, position) filter (stage = 'expert') as expert_label,
        max(position) filter (stage = 'expert') as ruling,
    from verdicts
    -- No one reviews their own work, but an expert's correction needs no second expert.
    where stage = 'author' or not is_by_an_author or (stage = 'expert' and corrected_fields is not null)
    group by set_name, sample_id, sample_hash
)

select
    set_name,
    sample_id,
    sample_hash,
    coalesce('reject' in (author_label, expert_label), false) as is_rejected,
    case
        when objection is not null then 'disagreement'
        when standing_reason is not null then standing_reason
        when spot_check_draws.is_drawn then 'spot_check'
    end as expert_reason,
    case
        when is_rejected or author_label is null then 'author'
        when peers is null then 'peer'
        when expert_reason is not null and expert_label is null then 'expert'
        when objection is not null and objection > ruling then 'expert'
    end as next_stage,
    next_stage is null as is_reviewed,
    authors,
    peers,
    expert,
    expert_label,
    reviewed_at,
from stages
left join spot_check_draws using (set_name, sample_id, sample_hash)
