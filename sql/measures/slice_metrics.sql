-- One row per slice of an evaluation, the whole included, with every metric.
with wordings as (
    select
        *,
        -- C(passed, k) / C(trials, k), as a product that can't overflow.
        [
            case when sample_id is not null and pass_rate_denominator >= k then
                list_product([
                    greatest(pass_rate_numerator - i, 0)::double / (pass_rate_denominator - i)
                    for i in range(k)
                ])::decimal(18, 15)
            end
            for k in range(1, 9)
        ] as pass_hat,
    from wording_totals
),

sliced as (
    select sample_slices.*, wordings.* exclude (eval_id, sample_id)
    from sample_slices
    left join wordings using (eval_id, sample_id)

    union all by name

    select *, 'overall' as dimension, 'all' as value
    from wordings
    where sample_id is null
),

sums as (
    select
        eval_id,
        dimension,
        value,
        coalesce(sum(columns('_(count|denominator)$')), 0)::bigint,
        coalesce(sum(columns('_numerator$')), 0)::double,
        nullif(count(distinct sample_id), 0) as sample_count,
        case when sample_count > 0 then count_if(run_count is null) end::bigint as unrun_sample_count,
        avg(pass_hat[1]) as pass_hat_1,
        avg(pass_hat[2]) as pass_hat_2,
        avg(pass_hat[3]) as pass_hat_3,
        avg(pass_hat[4]) as pass_hat_4,
        avg(pass_hat[5]) as pass_hat_5,
        avg(pass_hat[6]) as pass_hat_6,
        avg(pass_hat[7]) as pass_hat_7,
        avg(pass_hat[8]) as pass_hat_8,
        [
            count(pass_hat[1]), count(pass_hat[2]), count(pass_hat[3]), count(pass_hat[4]),
            count(pass_hat[5]), count(pass_hat[6]), count(pass_hat[7]), count(pass_hat[8]),
        ] as pass_hat_wording_counts,
    from sliced
    group by eval_id, dimension, value
),

rates as (
    select
        *,
        columns('(.*)_run_count$') / nullif(run_count, 0) as '\1_coverage',
        pass_rate_numerator / nullif(pass_rate_denominator, 0) as pass_rate,
        faithfulness_numerator / nullif(faithfulness_denominator, 0) as faithfulness,
        completeness_numerator / nullif(completeness_denominator, 0) as completeness,
        perfect_rate_numerator / nullif(perfect_rate_denominator, 0) as perfect_rate,
        acceptable_rate_numerator / nullif(acceptable_rate_denominator, 0) as acceptable_rate,
        severe_error_rate_numerator / nullif(severe_error_rate_denominator, 0) as severe_error_rate,
        refusal_accuracy_numerator / nullif(refusal_accuracy_denominator, 0) as refusal_accuracy,
        wrong_refusal_rate_numerator / nullif(wrong_refusal_rate_denominator, 0) as wrong_refusal_rate,
        retrieval_recall_numerator / nullif(retrieval_recall_denominator, 0) as retrieval_recall,
        citation_accuracy_numerator / nullif(citation_accuracy_denominator, 0) as citation_accuracy,
        process_score_numerator / nullif(process_score_denominator, 0) as process_score,
        process_ok_rate_numerator / nullif(process_ok_rate_denominator, 0) as process_ok_rate,
        tool_call_accuracy_numerator / nullif(tool_call_accuracy_denominator, 0) as tool_call_accuracy,
        order_accuracy_numerator / nullif(order_accuracy_denominator, 0) as order_accuracy,
        routing_accuracy_numerator / nullif(routing_accuracy_denominator, 0) as routing_accuracy,
        argument_accuracy_numerator / nullif(argument_accuracy_denominator, 0) as argument_accuracy,
        invalid_call_rate_numerator / nullif(invalid_call_rate_denominator, 0) as invalid_call_rate,
        recovery_rate_numerator / nullif(recovery_rate_denominator, 0) as recovery_rate,
        freshness_rate_numerator / nullif(freshness_rate_denominator, 0) as freshness_rate,
        lucky_rate_numerator / nullif(lucky_rate_denominator, 0) as lucky_rate,
        first_route_accuracy_numerator / nullif(first_route_accuracy_denominator, 0) as first_route_accuracy,
        avg_rounds_numerator / nullif(avg_rounds_denominator, 0) as avg_rounds,
        avg_repair_rounds_numerator / nullif(avg_repair_rounds_denominator, 0) as avg_repair_rounds,
        avg_latency_ms_numerator / nullif(avg_latency_ms_denominator, 0) as avg_latency_ms,
        avg_input_tokens_numerator / nullif(avg_input_tokens_denominator, 0) as avg_input_tokens,
        avg_output_tokens_numerator / nullif(avg_output_tokens_denominator, 0) as avg_output_tokens,
        avg_cost_numerator / nullif(avg_cost_denominator, 0) as avg_cost,
        praise_rate_numerator / nullif(praise_rate_denominator, 0) as praise_rate,
        resolved_rate_numerator / nullif(resolved_rate_denominator, 0) as resolved_rate,
    from sums
),

weights as (
    select
        evals.*,
        coalesce(
            (select value from applied_settings where name = 'sets.' || evals.set_name || '.content_weight'),
            (select value from applied_settings where name = 'content_weight')
        ) as content_weight,
    from evals
)

select
    rates.*,
    weights.evaluated_at,
    weights.kind,
    weights.system,
    weights.set_name,
    weights.set_version,
    list_avg([faithfulness, completeness, acceptable_rate]) as result_score,
    1 - invalid_call_rate as efficiency_score,
    case weights.content_weight
        when 1 then result_score
        when 0 then process_score
        else process_score + weights.content_weight * (result_score - process_score)
    end as overall_score,
from rates
inner join weights using (eval_id)
