"""What a build needs when its workers run on other machines."""
