-- One row per failure type: how many samples it hits, and the tool and scenario where it is most common.
with failed as (
    select sample_id, variant, trial, failure_type, scenario
    from run_scores
    where eval_id = $eval_id and failure_type is not null
),

causes (failure_type, kinds) as (
    values
        ('forbidden_call', ['forbidden_call']),
        ('loop', ['redundant_call']),
        ('stale_data', ['stale_data', 'missing_step', 'wrong_tool']),
        ('unrecovered_error', ['unrecovered_error']),
        ('broken_chain', ['missing_step']),
        ('wrong_route', ['missing_step', 'wrong_tool']),
        ('argument_error', ['wrong_argument', 'wrong_source']),
        ('wrong_order', ['wrong_order'])
),

by_tool as (
    select failure_type, tool, count(distinct (sample_id, variant, trial)) as run_count
    from failed
    inner join causes using (failure_type)
    inner join deviations using (sample_id, variant, trial)
    where eval_id = $eval_id and list_contains(kinds, kind)
    group by failure_type, tool
    qualify row_number() over (partition by failure_type order by run_count desc, tool) = 1
),

by_scenario as (
    select failure_type, scenario, count(*) as run_count
    from failed
    where scenario is not null
    group by failure_type, scenario
    qualify row_number() over (partition by failure_type order by run_count desc, scenario) = 1
),

totals as (
    select failure_type, count(distinct sample_id) as sample_count
    from failed
    group by failure_type
)

select
    failure_type,
    totals.sample_count,
    by_tool.tool,
    by_tool.run_count as tool_run_count,
    by_scenario.scenario,
    by_scenario.run_count as scenario_run_count,
from totals
left join by_tool using (failure_type)
left join by_scenario using (failure_type)
