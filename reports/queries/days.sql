-- One row per local day of an evaluation, for the last 60 that have runs.
select
    strftime(timezone($timezone, started_at), '%Y-%m-%d') as day,
    count(*) filter (sentiment = 'positive') as positive,
    count(*) filter (sentiment = 'negative') as negative,
    count(*) filter (sentiment is null) as no_feedback,
from run_scores
where eval_id = $eval_id and started_at is not null
group by day
qualify row_number() over (order by day desc) <= 60
order by day
