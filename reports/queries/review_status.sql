-- One row per set, or for the one named.
from review_progress
where $set_name is null or set_name = $set_name
order by set_name
