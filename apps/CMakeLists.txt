gasket_layer(apps USES toolkits HEADERS CLI11::CLI11 nlohmann_json::nlohmann_json
  COLD command.cpp commands/commands.cpp commands/recommenders.cpp console.cpp flags.cpp
    output/guards.cpp quantities.cpp report/advice.cpp report/charts.cpp report/html.cpp
    report/page.cpp report/reporter.cpp stats.cpp usage/completion.cpp usage/help.cpp
    usage/suggestions.cpp)
target_compile_definitions(gasket_apps PRIVATE GASKET_VERSION="${PROJECT_VERSION}")

# The tests run the command.
if(GASKET_COMMAND OR GASKET_TESTS)
  add_executable(gasket main.cpp)
  target_link_libraries(gasket PRIVATE gasket_apps)
  gasket_compile_options(gasket)
endif()
