-- One row per value of each dimension of each set version and draft, against its target and live traffic.
with kinds (position, dimension, value) as (
    values
        (1, 'side', 'content'),
        (2, 'side', 'process'),
        (3, 'question_type', 'factual'),
        (4, 'question_type', 'comparison'),
        (5, 'question_type', 'procedural'),
        (6, 'question_type', 'multi_hop'),
        (7, 'question_type', 'unspecified'),
        (8, 'answerability', 'answerable'),
        (9, 'answerability', 'unanswerable'),
        (10, 'answerability', 'boundary'),
        (11, 'answerability', 'unspecified'),
        (12, 'flow', 'normal'),
        (13, 'flow', 'abnormal'),
        (14, 'flow', 'unspecified')
),

cells as (
    select
        set_name,
        set_version,
        case when paths is null then 'content' else 'process' end as side,
        question_type,
        answerability,
        flow,
        count(*) as cell_count,
    from samples
    where status = 'active'
    group by all
),

counted as (
    select
        set_name,
        set_version,
        position,
        dimension,
        value,
        coalesce(sum(cell_count) filter (
            value = coalesce(map {
                'side': side, 'question_type': question_type, 'answerability': answerability, 'flow': flow
            }[dimension], 'unspecified')
        ), 0)::bigint as sample_count,
        sum(cell_count)::bigint as total_count,
    from cells
    cross join kinds
    group by set_name, set_version, position, dimension, value
),

live as (
    select
        dimension,
        value,
        coalesce(question_count, 0) / sum(question_count) over (partition by dimension) as traffic_share,
    from kinds
    left join traffic_mix using (dimension, value)
    where value != 'unspecified'
)

select
    counted.set_name,
    counted.set_version,
    counted.position::bigint as position,
    counted.dimension,
    counted.value,
    counted.sample_count,
    counted.total_count,
    counted.sample_count / counted.total_count as share,
    targets.value as target_share,
    case
        when targets.value is not null
            then greatest(round(targets.value * counted.total_count) - counted.sample_count, 0)::bigint
    end as shortfall_count,
    live.traffic_share,
    counted.sample_count = 0 and counted.value in ('unanswerable', 'abnormal') as is_missing,
from counted
left join live on counted.dimension = live.dimension and counted.value = live.value
left join applied_settings as targets
    on targets.name = concat_ws('.', 'sets', counted.set_name, 'target_mix', counted.dimension, counted.value)
where counted.value != 'unspecified' or counted.sample_count > 0
