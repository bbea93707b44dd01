"""Fine-tuning: a domain's new words, their initial weights, and training with distillation."""
