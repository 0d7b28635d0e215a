gasket_layer(toolkits USES engine
  HEADERS nlohmann_json::nlohmann_json tsl::robin_map
  COLD models/manifest.cpp models/folder.cpp)
