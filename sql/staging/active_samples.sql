-- One row per active sample of each published version.
select
    *,
    case when paths is null then 'content' else 'process' end as side
from samples
where set_version is not null and status = 'active'
