-- One row per change and evaluation whose retrievals tell which samples the change touches:
-- those of its grace period, and the last five of each set before it.
select
    change_id,
    eval_id,
    set_name,
    set_version,
    last_run_at >= changed_at as is_after,
from (select distinct change_id, changed_at from kb_changes) as changes
inner join applied_settings as grace on grace.name = 'kb.grace_hours'
inner join evals on evaluated_at < changed_at + to_seconds(3600 * grace.value) and kind = 'offline'
qualify is_after or row_number() over (
    partition by change_id, set_name, is_after order by evaluated_at desc, eval_id
) <= 5
