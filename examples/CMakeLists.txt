# Examples see only the public headers and the shared library, as a user's program does.
add_executable(photo_chain photo_chain.c)
target_link_libraries(photo_chain PRIVATE treadle)
add_test(NAME example_photo_chain COMMAND photo_chain)
set_tests_properties(example_photo_chain PROPERTIES
                     ENVIRONMENT TREADLE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)

add_executable(raw_kernel raw_kernel.c)
target_link_libraries(raw_kernel PRIVATE treadle)
add_test(NAME example_raw_kernel COMMAND raw_kernel)
set_tests_properties(example_raw_kernel PROPERTIES PASS_REGULAR_EXPRESSION "^2.5 5 7.5 10"
                     ENVIRONMENT TREADLE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
