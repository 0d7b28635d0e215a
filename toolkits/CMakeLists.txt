gasket_layer(toolkits USES engine
  HEADERS nlohmann_json::nlohmann_json tsl::robin_map
  COLD recommend/manifest.cpp recommend/model_folder.cpp)
