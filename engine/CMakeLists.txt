gasket_layer(engine USES partition HEADERS tsl::robin_map)
