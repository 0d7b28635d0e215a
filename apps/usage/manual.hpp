#pragma once

#include <gasket/apps/command.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

// What the parser accepts, as plain data: help, suggestions and completion are all made from it.

namespace gasket::usage {

struct FlagEntry {
  std::vector<std::string> names;  ///< "-o" and "--output"; an argument's one name has no dash
  std::string value;               ///< "FILE" or "sync|async|ssp"; empty for a switch
  std::string help;
  std::string group;
  bool required = false;
  bool repeats = false;

  /// The words that `value` lists, if it is a list.
  std::vector<std::string> choices() const;
  /// Whether the value may be a path.
  bool takes_path() const { return value == "FILE" || value == "DIR" || value == "TEXT"; }
};

struct CommandEntry {
  const Command* command;
  std::vector<FlagEntry> arguments;
  std::vector<FlagEntry> flags;
};

/// The commands by family.
std::string overview(const std::string& program, const std::string& summary,
                     std::span<const Command> commands);

/// One command's help. `named` says whether its name follows the program's.
std::string help(const std::string& program, bool named, const CommandEntry& entry);

/// Each word after a space, quoted where a shell needs it.
std::string as_typed(std::span<const char* const> words);

/// That there is no such command, and which may have been meant.
std::string unknown_command(const std::string& program, std::string_view word,
                            std::span<const Command> commands);

/// The same for a flag.
std::string unknown_flag(std::string_view word, const CommandEntry& entry);

/// A script for bash, zsh or fish. Throws InputError for any other shell.
std::string completion(std::string_view shell, const std::string& program,
                       std::span<const CommandEntry> entries);

}  // namespace gasket::usage
