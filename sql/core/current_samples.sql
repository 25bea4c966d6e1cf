-- One row per active sample of each set's latest published version.
with latest as (
    select
        set_name,
        max(set_version) as set_version
    from set_versions
    group by set_name
)

select active_samples.* exclude (side)
from active_samples
semi join latest using (set_name, set_version)
