"""Folds, learners and standard errors that uplift and curves share."""
