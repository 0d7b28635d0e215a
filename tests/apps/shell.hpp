#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "support/files.hpp"

namespace gasket::test {

/// Runs shell commands in a folder of its own, with the `gasket` just built first on the path.
class Shell : public testing::Test {
 public:
  struct Ending {
    int status;
    std::string out;
    std::string err;
  };

  /// What goes before a command.
  std::string preamble() const {
    return "cd '" + folder.path().string() + "'; export PATH='" GASKET_BIN_DIR "':\"$PATH\"; ";
  }

  Ending run(const std::string& command) const {
    const int status =
        std::system((preamble() + "(" + command + ") </dev/null >.out 2>.err").c_str());
    return {WEXITSTATUS(status), contents(".out"), contents(".err")};
  }

  /// The standard output of a command that must succeed.
  std::string output(const std::string& command) const {
    const Ending ending = run(command);
    EXPECT_EQ(ending.status, 0) << command << '\n' << ending.err;
    return ending.out;
  }

  void expect_failure(const std::string& command, int status, std::string_view words) const {
    const Ending ending = run(command);
    EXPECT_EQ(ending.status, status) << command;
    EXPECT_TRUE(holds(ending.err, words)) << command << '\n' << ending.err;
    EXPECT_EQ(ending.out, "") << command;
  }

  std::string contents(std::string_view name) const { return contents_of(folder / name); }

  static bool holds(std::string_view text, std::string_view words) {
    return text.find(words) != std::string_view::npos;
  }

  /// The number after a key in the file stats.json, whose keys are all different.
  double stat(const std::string& key) const {
    const std::string json = contents("stats.json");
    return std::stod(json.substr(json.find('"' + key + "\":")).substr(key.size() + 3));
  }

  TempFolder folder;
};

}  // namespace gasket::test
