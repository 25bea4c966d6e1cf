-- One row per active sample of each set's draft or latest version: how far its review has come.
select
    set_name,
    set_version,
    sample_id,
    query,
    sample_hash,
    coalesce(content_reviews.is_reviewed, false) as is_reviewed,
    case when content_reviews.is_reviewed is null then 'author' else content_reviews.next_stage end as next_stage,
    coalesce(content_reviews.is_rejected, false) as is_rejected,
    expert_reason,
    authors,
    peers,
    expert,
    reviewed_at,
from working_samples
left join content_reviews using (set_name, sample_id, sample_hash)
where status = 'active'
