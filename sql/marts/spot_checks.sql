-- One row per set: its spot check so far, and the rate of its next draw.
with draws as (
    select
        set_name,
        is_drawn,
        is_drawn and expert_label is not null as is_checked,
        is_checked and expert_label = 'reject' as is_fault,
        -- Those of one workbook come in together, so they are recent or not together.
        rank() over (partition by set_name, is_checked order by reviewed_at desc) <= 20 as is_recent,
    from spot_check_draws
    left join content_reviews using (set_name, sample_id, sample_hash)
)

select
    set_name,
    count(*) as eligible_count,
    count(*) filter (is_drawn) as drawn_count,
    count(*) filter (is_checked) as checked_count,
    count(*) filter (is_fault) as fault_count,
    round(low.value + (high.value - low.value) * least(count(*) filter (is_fault and is_recent), 4) / 4, 9)
        as next_rate,
from draws
inner join applied_settings as low on low.name = 'review.min_spot_check_rate'
inner join applied_settings as high on high.name = 'review.max_spot_check_rate'
group by set_name, low.value, high.value
