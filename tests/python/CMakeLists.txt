# The bundle takes the tests from there.
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/share/vecc/python_tests" SYMBOLIC)

add_test(NAME Python COMMAND "${Python_EXECUTABLE}" -m pytest -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(Python PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/share/vecc/python")

# Other libraries need the real driver, and Ctrl-C takes a long kernel.
add_test(NAME PythonOnASimulatedGpu COMMAND "${Python_EXECUTABLE}" -m pytest -p no:cacheprovider
  -k "(cuda or memory_limit) and not ctrl_c" test_numpy.py test_package.py test_random_programs.py
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(PythonOnASimulatedGpu PROPERTIES ENVIRONMENT
  "PYTHONPATH=${PROJECT_BINARY_DIR}/share/vecc/python;LD_PRELOAD=$<TARGET_FILE:vecc_simulator_preload>;VECC_SEEDS=0:60")
