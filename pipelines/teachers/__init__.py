"""LLMs that write answers: how they are called and paid for, and how their answers are checked."""
