"""Publishing corpora and trained models on the Hugging Face Hub."""
