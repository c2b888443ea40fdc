# Here for a few seconds. `make soak` runs it for an hour.
scenario_tests(endurance.c WITH ../heap/model.c WAYS shared)
