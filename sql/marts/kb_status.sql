-- One row per change to the knowledge base, with what is still to be done about it.
with covered as (
    select distinct lower(unnest(source_docs)) as doc_key
    from current_samples
    semi join (from content_reviews where is_reviewed) using (set_name, sample_id, sample_hash)
),

waived as (
    select distinct change_id, unnest(doc_ids) as doc_id, true as is_waived
    from kb_decisions
    where sample_id is null
),

changes as (
    select
        change_id,
        any_value(changed_at) as changed_at,
        array_to_string(list_sort(list_distinct(list(summary))), '; ').nullif('') as summary,
        list_sort(list_distinct(list(doc_id))) as doc_ids,
        bool_and(is_minor) as is_minor,
        list_sort(list_distinct(list(
            case when action = 'added' and doc_key is null and is_waived is null then doc_id end
        ))) as uncovered_doc_ids,
    from kb_changes
    left join covered on doc_key = lower(doc_id)
    left join waived using (change_id, doc_id)
    group by change_id
),

impacts as (
    select change_id, count(*) as touched_count, count(*) filter (is_open) as open_count
    from kb_impacts
    group by change_id
),

graces as (
    select change_id, max(stable_after) as stable_after
    from grace_periods
    group by change_id
)

select
    changes.*,
    coalesce(impacts.touched_count, 0) as touched_count,
    coalesce(impacts.open_count, 0) as open_count,
    coalesce(impacts.open_count, 0) + len(uncovered_doc_ids) > 0 as is_open,
    stable_after,
from changes
left join impacts using (change_id)
left join graces using (change_id)
