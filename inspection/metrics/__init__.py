"""The papers' measures of accuracy, with the counts behind them. They need no torch."""
