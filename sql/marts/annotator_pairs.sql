-- One row per two people who labelled the same items of one kind, with Cohen's kappa.
with paired as (
    select
        struct_pack(
            one.set_name, one.batch, one.item_type, one.metric, one.side, one.annotator,
            other_annotator := other.annotator
        ) as pair,
        one.label,
        other.label as other_label,
    from first_labels as one
    inner join first_labels as other
        on one.item_key = other.item_key
        and one.batch is not distinct from other.batch
        and one.annotator < other.annotator
),

margins as (
    select pair, label, sum(by_one) as by_one, sum(by_other) as by_other, sum(by_both) as by_both
    from (
        select pair, label, 1 as by_one, 0 as by_other, (label = other_label)::int as by_both from paired
        union all
        select pair, other_label, 0, 1, 0 from paired
    )
    group by pair, label
),

totals as (
    select
        pair,
        sum(by_one)::bigint as item_count,
        sum(by_both)::bigint as agreed_count,
        sum(by_one * by_other) / (item_count * item_count) as chance_rate,
    from margins
    group by pair
)

select
    unnest(pair),
    item_count,
    agreed_count,
    agreed_count / item_count as agreement_rate,
    (agreement_rate - chance_rate) / nullif(1 - chance_rate, 0) as kappa,
from totals
