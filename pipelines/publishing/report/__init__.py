"""`report.html`: a corpus at a glance, in one file that runs no script and loads nothing."""
