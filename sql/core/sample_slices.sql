-- One row per slice that a sample of an offline evaluation is in, whether it was run or not.
with labelled as (
    select
        evals.eval_id,
        active_samples.sample_id,
        list_distinct(active_samples.tags) as tags,
        coalesce(active_samples.scenario, 'unspecified') as scenario,
        coalesce(active_samples.question_type, 'unspecified') as question_type,
        coalesce(active_samples.answerability, 'unspecified') as answerability,
        coalesce(active_samples.flow, 'unspecified') as flow,
        active_samples.side,
    from evals
    inner join active_samples using (set_name, set_version)
)

select eval_id, sample_id, dimension, value
from labelled
unpivot (value for dimension in (scenario, question_type, answerability, flow, side))

union all

select eval_id, sample_id, 'tag' as dimension, unnest(tags) as value
from labelled

union all

select eval_id, sample_id, 'overall' as dimension, 'all' as value
from labelled
