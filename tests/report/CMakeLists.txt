scenario_tests(policy.c WAYS default)
