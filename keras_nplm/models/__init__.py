"""Networks, the model bundle and its serialization."""
