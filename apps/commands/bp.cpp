#include <gasket/apps/commands/commands.hpp>

namespace gasket::commands {

std::vector<Command> bp_commands() { return {}; }

}  // namespace gasket::commands
