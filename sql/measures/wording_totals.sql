-- One row per wording of an evaluation, across its segments.
select
    eval_id,
    sample_id,
    variant,
    sum(columns('_(count|denominator)$'))::bigint,
    sum(columns('_numerator$')),
from wording_measures
group by eval_id, sample_id, variant
