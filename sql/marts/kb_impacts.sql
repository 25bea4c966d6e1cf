-- One row per change and sample that it touches, with what has been done about it.
with touches as (
    select
        kb_touches.change_id,
        set_name,
        sample_id,
        any_value(changed_at) as changed_at,
        array_to_string(list_sort(list_distinct(list(summary))), '; ').nullif('') as summary,
        list_sort(list_distinct(list(kb_touches.doc_id))) as doc_ids,
        list_sort(list_distinct(list(reason))) as reasons,
        min(found_at) as found_at,
        -- A sample that cites a new document was written for it: it needs no update, only its review.
        case when not bool_or(action = 'added' and reason = 'source_doc') then min(sample_hash) end as stale_hash,
    from kb_touches
    inner join kb_changes
        on kb_touches.change_id = kb_changes.change_id
        and kb_touches.doc_id is not distinct from kb_changes.doc_id
    group by all
),

decided as (
    select change_id, set_name, sample_id, arg_max(kb_decisions, decision_number) as latest
    from kb_decisions
    group by all
),

reviewed as (
    select set_name, sample_id, list(struct_pack(sample_hash, reviewed_at)) as contents
    from content_reviews
    where is_reviewed
    group by all
)

select
    touches.*,
    working.query,
    decided.latest.decided_by,
    decided.latest.note,
    coalesce(published.sample_hash = stale_hash, false) as is_stale_in_use,
    case
        when working.status is distinct from 'active'
            then if(published.sample_hash is null, 'retired', 'unpublished')
        when decided.latest.decision = 'keep' and list_has_all(decided.latest.doc_ids, touches.doc_ids) then 'kept'
        when working.sample_hash = stale_hash then 'open'
        -- An update that has passed review settles it, whatever edits come later.
        when not coalesce(list_bool_or([
            content.sample_hash = working.sample_hash
            or (content.reviewed_at > found_at and content.sample_hash is distinct from stale_hash)
            for content in reviewed.contents
        ]), false) then 'in_review'
        when is_stale_in_use or published.sample_hash is null then 'unpublished'
        else 'updated'
    end as state,
    state in ('open', 'in_review', 'unpublished') as is_open,
from touches
left join working_samples as working using (set_name, sample_id)
left join current_samples as published using (set_name, sample_id)
left join decided using (change_id, set_name, sample_id)
left join reviewed using (set_name, sample_id)
