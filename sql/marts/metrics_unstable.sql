-- One row per unstable evaluation, with its scores.
select metrics_overall.*, change_id, changed_at, summary, stable_after
from metrics_overall
inner join unstable_evals using (eval_id)
