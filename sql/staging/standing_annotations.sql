-- One row per label that its annotator didn't go on to correct in the same workbook.
select *
from annotations
qualify
    sheet_id is null
    or annotation_number = max(annotation_number) over (partition by annotator, sheet_id, item_key, stage, batch)
