"""Where a model is weaker and why, from right and wrong answers alone: nothing here needs an embedding."""
