-- One row per run that people have graded, with the grade that stands: an expert's, else the latest.
select *, count(distinct label) over (partition by item_key) > 1 as is_disputed
from counted_annotations
where item_type = 'run' and metric = 'grade' and stage in ('author', 'peer', 'expert')
qualify row_number() over (
    partition by item_key order by stage = 'expert' desc, annotated_at desc, annotation_number desc
) = 1
