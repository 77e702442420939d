"""Running jobs in other processes and on other machines."""
