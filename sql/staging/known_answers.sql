-- One row per item of a calibration batch, with the latest answer given for it.
select *
from annotations
where stage = 'answer_key'
qualify annotation_number = max(annotation_number) over (partition by batch, item_key)
