-- One row per wording in one segment: the sums that every mart and the gate add up.
select
    eval_id,
    case when not is_production then sample_id end as sample_id,
    variant,
    coalesce(sum(columns('_(count|denominator)$')), 0)::bigint,
    coalesce(sum(columns('_numerator$')), 0)::decimal(38, 9),
    count(nullif(columns('(.*)_denominator$'), 0)) as '\1_run_count',
from run_measures
group by all
order by eval_id, sample_id, variant
