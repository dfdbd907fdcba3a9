"""What a model predicts as its predictors change."""
