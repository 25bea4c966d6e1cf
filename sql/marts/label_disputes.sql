-- One row per item on which people differ, or one person differs from themselves or from the known answer.
with disputes as (
    select
        'agreement' as kind,
        min(annotation_number) as annotation_number,
        list(annotator order by annotator) as annotators,
        list(label order by annotator) as labels,
        list(comment order by annotator) as comments,
    from first_labels
    group by item_key, batch
    having count(distinct label) > 1

    union all

    select 'consistency', annotation_number, [annotator, annotator], [first_label, label], [first_comment, comment]
    from retests
    where label <> first_label

    union all

    select
        'calibration',
        given.annotation_number,
        [given.annotator, known.annotator],
        [given.label, known.label],
        [given.comment, known.comment],
    from standing_annotations as given
    inner join known_answers as known using (batch, item_key)
    where given.stage = 'calibration' and given.label <> known.label
)

select * from disputes inner join annotations using (annotation_number)
