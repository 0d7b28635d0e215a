#include <gasket/base/error.hpp>
#include <gasket/graph/output_file.hpp>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace gasket {
namespace {

namespace fs = std::filesystem;
using test::contents_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

void save(const std::string& path, const std::vector<std::string>& pieces) {
  OutputFile file(path);
  for (const std::string& piece : pieces) file.write(file.encode(piece));
  file.commit();
}

class OutputFileTest : public testing::Test {
 public:
  std::vector<std::string> files() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder.path())) {
      names.push_back(entry.path().filename());
    }
    return names;
  }

  test::TempFolder folder;
};

TEST_F(OutputFileTest, AppearsOnlyOnCommit) {
  OutputFile file(folder / "out");
  file.write("one ");
  file.write("two");
  EXPECT_FALSE(fs::exists(folder / "out"));
  file.commit();
  EXPECT_EQ(contents_of(folder / "out"), "one two");
  EXPECT_THAT(files(), ElementsAre("out"));
}

TEST_F(OutputFileTest, LeavesAnOlderFileUntouchedWithoutCommit) {
  const std::string path = folder.write("out", "old");
  OutputFile(path).write("new");
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_THAT(files(), ElementsAre("out"));
}

TEST_F(OutputFileTest, HasNoNameThatAKillCouldLeaveBehind) {
  if (!Descriptor(open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600)).is_open()) {
    GTEST_SKIP() << "this file system has no unnamed files";
  }
  OutputFile file(folder / "out");
  file.write("text");
  EXPECT_THAT(files(), ElementsAre());
}

TEST_F(OutputFileTest, ReplacesAnOlderFileAndKeepsItsPermissions) {
  const std::string path = folder.write("out", "older and longer");
  fs::permissions(path, fs::perms{0640});
  save(path, {"new"});
  EXPECT_EQ(contents_of(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0640});
}

TEST_F(OutputFileTest, FollowsLinksWhetherOrNotTheirTargetExists) {
  fs::create_symlink("target", folder / "inner");
  fs::create_symlink("inner", folder / "outer");
  for (const char* text : {"first", "second"}) {
    save(folder / "outer", {text});
    EXPECT_EQ(contents_of(folder / "target"), text);
    EXPECT_TRUE(fs::is_symlink(folder / "outer"));
  }
}

TEST_F(OutputFileTest, IsRefusedAtOnceWhereItCannotBeWritten) {
  fs::create_symlink("loop", folder / "loop");
  const auto refuses = [](const std::string& path, const std::string& cause) {
    EXPECT_THAT([&] { OutputFile{path}; },
                ThrowsMessage<InputError>(testing::AllOf(HasSubstr(path), HasSubstr(cause))));
  };
  refuses(folder / "missing/out", "folder does not exist");
  refuses(folder.path(), "Is a directory");
  refuses(folder.write("file", "") + "/out", "cannot write");
  refuses(folder / "loop", "symbolic links");
  refuses(folder / std::string(300, 'x'), "too long");
}

TEST_F(OutputFileTest, WritesAPipeInPlace) {
  const std::string path = folder / "pipe";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const Descriptor reader(open(path.c_str(), O_RDONLY | O_NONBLOCK));
  save(path, {"text"});
  std::string text(4, ' ');
  EXPECT_EQ(read(reader.number(), text.data(), text.size()), 4);
  EXPECT_EQ(text, "text");
  EXPECT_TRUE(fs::is_fifo(path));
}

TEST_F(OutputFileTest, AppendsToAFileThatTheShellHasOpened) {
  const std::string path = folder.write("log", "before ");
  const Descriptor redirected(open(path.c_str(), O_WRONLY | O_APPEND));
  save("/dev/fd/" + std::to_string(redirected.number()), {"after"});
  EXPECT_EQ(contents_of(path), "before after");
}

TEST_F(OutputFileTest, IsStandardOutputWithoutAName) {
  testing::internal::CaptureStdout();
  save("", {"one "});
  save("-", {"two"});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "one two");
}

TEST_F(OutputFileTest, NamesAFullDisk) {
  EXPECT_THAT([] { save("/dev/full", {"text"}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("/dev/full: No space left")));
}

TEST_F(OutputFileTest, CompressesPiecesIntoOneArchiveThatOtherToolsRead) {
  const auto unpacked = [&](const std::string& tool, const std::string& path) {
    const std::string command = tool + " -dc '" + path + "' > '" + folder / "plain" + "'";
    EXPECT_EQ(std::system(command.c_str()), 0);
    return contents_of(folder / "plain");
  };
  const std::string large(1'000'000, 'x');
  for (const auto& [tool, name] : {std::pair("gzip", "out.gz"), std::pair("zstd", "out.zst")}) {
    save(folder / name, {"one ", "", large, "two"});
    EXPECT_LT(fs::file_size(folder / name), 10'000);
    EXPECT_TRUE(unpacked(tool, folder / name) == "one " + large + "two");
    save(folder / name, {});
    EXPECT_EQ(unpacked(tool, folder / name), "");
  }
}

}  // namespace
}  // namespace gasket
