add_executable(phaser_party party_main.cpp)
target_link_libraries(phaser_party PRIVATE latchkey::latchkey)

latchkey_add_tests(phaser_tests fault_test.cpp hook_test.cpp phaser_test.cpp throng_test.cpp)
target_link_libraries(phaser_tests PRIVATE test_fixture)
target_compile_definitions(phaser_tests PRIVATE PARTY_PROGRAM="$<TARGET_FILE:phaser_party>")
add_dependencies(phaser_tests phaser_party)
latchkey_run_on_topologies(phaser_tests 1 "-PhaserThrong.*")
