foreach(source transfers descriptors messages results conversions fortified_calls)
    scenario_tests(${source}.c WAYS reference default)
endforeach()
