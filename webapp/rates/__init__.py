"""False-alarm and miss rates, and the audits behind them."""
