gasket_layer(cluster USES base PRIVATE PkgConfig::GASKET_ZMQ
  COLD cores.cpp launch.cpp local_sockets.cpp outcome.cpp supervisor.cpp worker_process.cpp)
