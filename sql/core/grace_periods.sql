-- One row per change that isn't minor and set that it touches.
with periods as (
    select
        set_name,
        change_id,
        any_value(changed_at) as changed_at,
        array_to_string(list_sort(list_distinct(list(summary))), '; ').nullif('') as summary,
        any_value(changed_at + to_seconds(3600 * grace.value)) as ends_at,
    from (select distinct set_name, change_id, doc_id from kb_touches) as touched
    inner join kb_changes using (change_id)
    inner join applied_settings as grace on grace.name = 'kb.grace_hours'
    where touched.doc_id is not distinct from kb_changes.doc_id and not is_minor
    group by set_name, change_id
),

followed as (
    select *, lead(changed_at) over (partition by set_name order by changed_at) as next_changed_at
    from periods
)

select
    * exclude (next_changed_at),
    min(ends_at) filter (next_changed_at is null or next_changed_at > ends_at) over (
        partition by set_name order by changed_at desc
    ) as stable_after,
from followed
