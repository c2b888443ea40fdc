foreach(source transfers descriptors messages)
    scenario_tests(${source}.c WAYS reference default)
endforeach()
