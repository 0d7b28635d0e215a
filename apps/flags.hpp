#pragma once

#include <gasket/apps/command.hpp>

namespace gasket {

/// Fills in the settings and the chosen command's own flags. If `named`, the first argument chooses
/// the command; otherwise there is one. Returns null if it has printed help or the version instead.
/// Throws InputError for wrong usage.
const Command* parse_flags(std::span<const char* const> arguments, const std::string& program,
                           const std::string& summary, std::span<const Command> commands,
                           bool named, Settings& settings);

}  // namespace gasket
