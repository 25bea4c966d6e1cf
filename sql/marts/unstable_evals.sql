-- One row per evaluation with a run in a grace period of its set.
select eval_id, set_name, evaluated_at, change_id, changed_at, summary, stable_after
from evals
inner join grace_periods using (set_name)
where last_run_at >= changed_at and evaluated_at < ends_at
qualify changed_at = max(changed_at) over (partition by eval_id)
