"""Studies, folds, encoding, the lasso, boosting and calibration."""
