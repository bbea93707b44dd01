"""Quality metrics of a model: perplexity, keystroke savings and word error rate."""
