"""Electrocardiograms: PTB-XL, and the questions that ECG-QA asks about it and about MIMIC-IV-ECG."""
