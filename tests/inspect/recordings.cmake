scenario_tests(recorded_calls.c WAYS default fast strict static WITH playback.c)
scenario_tests(recorded_processes.c WAYS default archive static WITH playback.c)
