-- One row per label that counts. A failed calibration voids all of a person's labels until they pass one.
select standing_annotations.*
from standing_annotations
left join admissions using (annotator)
where
    stage not in ('calibration', 'answer_key')
    and case
        when has_failed then annotated_at >= admitted_at
        else admitted_at is not null
            or (select value = 0 from applied_settings where name = 'review.requires_admission')
    end
