-- One row per link from a changed document to a sample. A link of kind may_answer is still to be weighed.
with exposed as (
    -- A sample that has been retired since was still in use in the grace period.
    select *, false as is_current from active_samples
    semi join (from kb_watched_evals where is_after) using (set_name, set_version)
    union all by name
    select *, true as is_current from working_samples where status = 'active'
),

retrieved_docs as (
    select distinct
        eval_id,
        set_name,
        sample_id,
        lower(unnest(list_concat([passage.doc_id for passage in retrieved], citations))) as doc_key,
    from runs
),

links as (
    select change_id, doc_id, set_name, sample_id, 'source_doc' as reason
    from (select set_name, sample_id, lower(unnest(source_docs)) as doc_key from exposed)
    inner join kb_changes on doc_key = lower(doc_id)

    union

    select change_id, doc_id, set_name, sample_id, 'scenario'
    from (select change_id, doc_id, lower(unnest(scenarios)) as scenario_key from kb_changes)
    inner join exposed on scenario_key = lower(scenario)

    union

    select change_id, doc_id, retrieved_docs.set_name, sample_id, 'retrieved'
    from retrieved_docs
    inner join kb_changes on doc_key = lower(doc_id)
    semi join kb_watched_evals using (change_id, eval_id)

    union

    select change_id, doc_id, set_name, sample_id, 'may_answer'
    from exposed
    inner join kb_changes on action = 'added'
    where answerability in ('unanswerable', 'boundary')
),

latest as (
    select set_name, sample_id, sample_hash, array_to_string(list_prepend(query, variants), ' ') as wordings
    from exposed
    semi join links using (set_name, sample_id)
    qualify row_number() over (partition by set_name, sample_id order by is_current desc, set_version desc) = 1
)

select * from links inner join latest using (set_name, sample_id)
