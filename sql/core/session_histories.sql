-- One row per production run that follows others in its session, with up to ten of them as chat messages.
with turns as (
    select
        eval_id,
        sample_id,
        variant,
        trial,
        query,
        list({'asked': query, 'answered': answer}) over (
            partition by eval_id, session_id
            order by started_at, source_row, sample_id, trial
            rows between 10 preceding and 1 preceding
        ) as earlier,
    from runs
    where set_version is null and session_id is not null and query is not null and answer is not null
),

-- Asking the same again is a retry, and no context.
contexts as (
    select * replace (list_filter(earlier, lambda turn: turn.asked != query) as earlier)
    from turns
)

select
    eval_id,
    sample_id,
    variant,
    trial,
    to_json(flatten(list_transform(
        earlier,
        lambda turn: [{'role': 'user', 'content': turn.asked}, {'role': 'assistant', 'content': turn.answered}]
    ))) as history,
from contexts
where len(earlier) > 0
