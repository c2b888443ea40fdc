scenario_tests(leaks.c WITH hiding.c WAYS default strict static)
scenario_tests(leak_calls.c WITH hiding.c WAYS default archive)
scenario_tests(sweeps.c WITH hiding.c WAYS default)
