#include <gasket/apps/commands/commands.hpp>

#include <gasket/apps/commands/predict.hpp>

namespace gasket::commands {

std::vector<Command> linear_commands() { return {}; }

void predict_linear(Task& /*task*/, const std::string& /*folder*/, const InputOptions& /*input*/) {
  throw std::logic_error("not written yet");
}

}  // namespace gasket::commands
