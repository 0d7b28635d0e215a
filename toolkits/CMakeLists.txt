gasket_layer(toolkits USES engine)
