-- One row per report of a severe error, with the incident that it is folded into.
with reports as (
    select 'incidents' as report_source, id, query, answer, scenario, created_at, loaded_at from incident_reports
    union all
    select 'logs', id, query, answer, scenario, created_at, loaded_at from logs where is_severe
    union all
    select 'tickets', id, query, answer, scenario, created_at, loaded_at from tickets where is_severe
),

-- People quote an incident's id, so this must fold the same way in every release.
-- It ignores width, case, spacing and punctuation, except where they part two digits.
folded as (
    select
        *,
        query.lower()
            .translate('０１２３４５６７８９ａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ％', '0123456789abcdefghijklmnopqrstuvwxyz%')
            .regexp_replace('(\d)[^\pL\pN\pS%#]+(\d)', '\1|\2', 'g')
            .regexp_replace('[^\pL\pM\pN\pS%#]', '', 'g') as wording,
    from reports
)

select
    'inc-' || left(md5(if(wording = '', query, wording)), 10) as incident_id,
    report_source,
    id as report_id,
    query,
    answer,
    scenario,
    coalesce(created_at, loaded_at) as reported_at,
from folded
-- One case that is both flagged in the logs and sent in counts once.
qualify row_number() over (partition by incident_id, id order by report_source) = 1
