-- Runs by whether the answer and the process were right, where both were judged.
select grade <> 'wrong' as is_answer_right, is_process_ok, count(*) as run_count
from run_scores
where eval_id = $eval_id and grade is not null and is_process_ok is not null
group by all
