-- One row per candidate and each of the five on offer that are most like it.
with ranked as (
    select
        pairs.*,
        row_number() over (
            partition by pairs.candidate_id order by pairs.similarity desc, pairs.suggested_id
        ) as rank,
        own.query,
        other.query as suggested_query,
        own.frequency,
    from candidate_neighbours as pairs
    inner join candidates as own on pairs.candidate_id = own.candidate_id
    inner join candidates as other on pairs.suggested_id = other.candidate_id
)

select candidate_id, suggested_id, similarity, differs_in, rank, query, suggested_query, frequency
from ranked
where rank <= 5
