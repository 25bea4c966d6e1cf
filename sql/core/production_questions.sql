-- One row per production run: its scenario and history, if it came with them.
-- Otherwise its history is up to ten earlier turns of its session, as chat messages.
with turns as (
    select
        eval_id,
        sample_id,
        variant,
        trial,
        -- Asking the same again is a retry, and no context.
        list_filter(
            list({'asked': query, 'answered': answer}) over (
                partition by eval_id, session_id
                order by started_at, source_row, sample_id, trial
                rows between 10 preceding and 1 preceding
            ),
            lambda turn: turn.asked != query and turn.answered is not null
        ) as earlier,
    from runs
    where set_version is null and session_id is not null
)

select
    eval_id,
    sample_id,
    variant,
    trial,
    json_extract_string(extra, '$.scenario') as scenario,
    case
        when json_array_length(extra, '$.history') > 0 then json_extract(extra, '$.history')
        when len(earlier) > 0 then to_json(flatten(list_transform(earlier, lambda turn: [
            {'role': 'user', 'content': turn.asked}, {'role': 'assistant', 'content': turn.answered}
        ])))
    end::varchar as history,
from runs
left join turns using (eval_id, sample_id, variant, trial)
where set_version is null
