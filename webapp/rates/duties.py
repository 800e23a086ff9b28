"""What the sweep does for the rates: it keeps the audit queue filled and the tallies true."""

from webapp.rates.counting import catch_up

DUTIES = {catch_up: 15}
