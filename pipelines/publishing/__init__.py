"""What becomes of a finished corpus or model: the report, exports, and the Hugging Face Hub."""
