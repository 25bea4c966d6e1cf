"""What a spreadsheet does with a CSV file's text."""

# A cell that would run as a formula. Leading apostrophes count, so that escaping with one can be undone.
FORMULA_START = r"^'*[=+\-@\t\r]"
