-- One row per sample, retired or not, of each set's draft, or of its latest version if it has no draft.
with latest as (
    select set_name, max(set_version) as set_version
    from set_versions
    where set_name not in (select set_name from samples where set_version is null)
    group by set_name
)

select * from samples where set_version is null

union all

select * from samples semi join latest using (set_name, set_version)
