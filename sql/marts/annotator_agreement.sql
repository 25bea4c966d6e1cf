-- One row per kind of item that has been labelled by two people or more. Each item weighs the same.
with labels as (
    select
        struct_pack(set_name, batch, item_type, metric, side) as kind,
        item_key,
        annotator,
        label,
        count(*) over (partition by item_key, batch) as rater_count,
        count(*) over (partition by item_key, batch, label) - 1 as ally_count,
    from first_labels
    qualify rater_count > 1
),

-- Whole numbers are summed first, so that the result doesn't depend on the order of the rows.
shares as (
    select
        kind,
        label,
        count(*) / rater_count as item_share,
        sum(ally_count) / (rater_count * (rater_count - 1)) as agreeing_share,
    from labels
    group by kind, label, rater_count
),

by_label as (
    select
        kind,
        list_sum(list_sort(list(item_share))) as item_share,
        list_sum(list_sort(list(agreeing_share))) as agreeing_share,
    from shares
    group by kind, label
),

totals as (
    select
        kind,
        list_sum(list_sort(list(agreeing_share))) as agreeing_share,
        list_sum(list_sort(list(item_share * item_share))) as chance_share,
        count(*) as distinct_label_count,
    from by_label
    group by kind
),

counts as (
    select
        kind,
        count(distinct annotator) as annotator_count,
        count(distinct item_key) as item_count,
        count(distinct item_key) filter (ally_count < rater_count - 1) as disputed_count,
    from labels
    group by kind
),

pairs as (
    select struct_pack(set_name, batch, item_type, metric, side) as kind, any_value(kappa) as kappa
    from annotator_pairs
    group by all
)

select
    unnest(kind),
    annotator_count,
    counts.item_count,
    disputed_count,
    round(agreeing_share / item_count, 14) as agreement_rate,
    target.value as target_rate,
    agreement_rate >= target_rate as is_target_met,
    case
        when annotator_count = 2 then pairs.kappa
        when distinct_label_count > 1
            then (agreeing_share * item_count - chance_share) / (item_count * item_count - chance_share)
    end as kappa,
    case when annotator_count = 2 then 'cohen' else 'fleiss' end as kappa_method,
from counts
inner join totals using (kind)
inner join pairs using (kind)
inner join applied_settings as target on target.name = 'review.' || kind.side || '_agreement'
