"""Review by people: workbooks out, labels and corrections in."""
