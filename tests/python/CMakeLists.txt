# The bundle takes the tests from there.
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/share/vecc/python_tests" SYMBOLIC)

add_test(NAME Python COMMAND "${Python_EXECUTABLE}" -m pytest -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(Python PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/share/vecc/python")
