"""Reports: one offline HTML file per evaluation, and an index across them."""
