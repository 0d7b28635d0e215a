gasket_layer(apps USES toolkits PRIVATE fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json)
# These two are mostly their libraries' templates, and run once.
set_source_files_properties(flags.cpp stats.cpp PROPERTIES COMPILE_OPTIONS -Og)

add_executable(gasket main.cpp)
target_link_libraries(gasket PRIVATE gasket_apps)
gasket_compile_options(gasket)
target_compile_definitions(gasket_apps PRIVATE GASKET_VERSION="${PROJECT_VERSION}")
