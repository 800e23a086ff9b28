from webapp.scenarios.drift import check_drift

DUTIES = {check_drift: 60}
