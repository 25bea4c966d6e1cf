-- One row per run that has deviations, with them as JSON text.
select
    eval_id,
    sample_id,
    variant,
    trial,
    to_json(list(
        {'kind': kind, 'step_id': step_id, 'call_position': call_position, 'tool': tool, 'detail': detail}
        order by call_position, step_id, kind
    )) as deviations,
from deviations
group by eval_id, sample_id, variant, trial
