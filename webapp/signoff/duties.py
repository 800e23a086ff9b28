from webapp.signoff.tallies import refresh_changed

DUTIES = {refresh_changed: 60}
