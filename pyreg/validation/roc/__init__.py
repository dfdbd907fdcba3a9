"""ROC curves."""
