"""Benchmarks of anomaly detection: a stretch of normal running, then a test stretch with labelled anomalies."""
