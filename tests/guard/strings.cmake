scenario_tests(string_calls.c WITH string_reference.c WAYS default tagged)
scenario_tests(string_cases.c WAYS default)
scenario_tests(string_promises.c WAYS reference default tagged)
scenario_tests(numbers.c WAYS default tagged)

# With the older hash table alone, which the rest of the system does not exercise.
add_library(guard_interposer SHARED interposer.c)
target_link_options(guard_interposer PRIVATE LINKER:--hash-style=sysv)
scenario_tests(next_definition.c LIBRARIES guard_interposer WAYS reference default)
