"""Maps and routing methods, which learn from the answer matrix and the embeddings."""
