-- One row per person and item that they labelled. Their first label is the one that no discussion has moved.
select *
from counted_annotations
where stage <> 'retest'
qualify row_number() over (partition by item_key, batch, annotator order by annotated_at, annotation_number) = 1
