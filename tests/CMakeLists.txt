find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# gasket_tests(FOLDER LAYER): one program from the sources in tests/FOLDER.
function(gasket_tests folder layer)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${folder}_tests PRIVATE gasket::${layer} fmt::fmt GTest::gmock_main rapidcheck)
  target_compile_definitions(${folder}_tests PRIVATE GASKET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Tests are many and short, so compiling them takes longer than running them.
  target_compile_options(${folder}_tests PRIVATE -O1)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS ${folder} TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

gasket_tests(base base)
gasket_tests(cluster cluster)
gasket_tests(graph graph)
gasket_tests(partition partition)
gasket_tests(engine engine)
gasket_tests(toolkits toolkits)
gasket_tests(apps apps)
