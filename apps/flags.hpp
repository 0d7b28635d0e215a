#pragma once

#include <gasket/apps/command.hpp>
#include <gasket/apps/usage/manual.hpp>

namespace gasket {

using Words = std::span<const char* const>;

/// Fills in the settings and the command's own flags, from the words after the program's name and,
/// if it is `named`, the command's. Returns false if it has printed help instead. Throws InputError
/// for wrong usage.
bool parse_flags(Words words, const std::string& program, bool named, const Command& command,
                 Settings& settings);

/// All that `parse_flags` accepts for the command.
usage::CommandEntry entry_of(const Command& command);

}  // namespace gasket
