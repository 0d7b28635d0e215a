#include <gasket/apps/commands/commands.hpp>

int main(int argc, char** argv) {
  return gasket::run_main(argc, argv, "A graph-parallel engine for analytics and machine learning.",
                          gasket::commands::all());
}
