#include <gasket/graph/vocabulary.hpp>

#include <gmock/gmock.h>

#include "graph/read_support.hpp"
#include "support/files.hpp"

namespace gasket::test::documents {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ReadDocuments : public testing::Test {
 public:
  InputOptions file(std::string_view text) const { return {.paths = {folder.write("in", text)}}; }

  TempFolder folder;
};

TEST_F(ReadDocuments, UciHasTheDocumentsAndWordsThatItDeclares) {
  for (const int shares : {1, 3}) {
    const WholeInput read = read_whole(file("3\n2\n2\n1 2 5\n3 2 1\n"), shares);
    EXPECT_EQ(read.text(), "1>2':5 3>2':1");
    EXPECT_THAT(read.vertices, ElementsAre("1", "1'", "2", "2'", "3"));
    EXPECT_EQ(first_word_of(read.layout.description), 1);
  }
  EXPECT_THAT(refusal(file("3\n2\n3\n1 2 5\n3 2 1\n")), HasSubstr("truncated"));
  EXPECT_THAT(refusal(file("3\n2\n2\n1 2 5\n3 3 1\n")), HasSubstr("in:5:"));
}

TEST_F(ReadDocuments, LdacNumbersItsDocumentsByLine) {
  for (const int shares : {1, 3}) {
    const WholeInput read = read_whole(file("0\r\n2 0:3 7:1\r\n1\t7:2"), shares);
    EXPECT_EQ(read.text(), "2>0':3 2>7':1 3>7':2");
    EXPECT_THAT(read.vertices, ElementsAre("0'", "1", "2", "3", "7'"));
    EXPECT_EQ(first_word_of(read.layout.description), 0);
  }
  EXPECT_THAT(refusal(file("1 0:3\n2 7:1\n")), HasSubstr("in:2: expected a number and that many"));
  EXPECT_THAT(refusal(file("1 0:3\n1 7:0.5\n")), HasSubstr("in:2:"));
  InputOptions two = file("1 0:3\n");
  two.paths.push_back(folder.write("more", "1 0:4\n"));
  EXPECT_THAT(refusal(two), HasSubstr("the only input"));
}

TEST_F(ReadDocuments, AHeaderNamesTheColumnsInAnyOrder) {
  EXPECT_EQ(read_whole(file("term,n,doc_id\nnull,2,7\nsea,1,8\n")).text(), "7>null':2 8>sea':1");
}

TEST_F(ReadDocuments, AVocabularyStartsWhereTheNumbersShow) {
  const Vocabulary vocabulary(folder.write("words", "ant\r\nnew york\r\n#cat\r\n\r\n"));
  const Ids from_one(Array<std::uint64_t>{2, 3});
  EXPECT_EQ(vocabulary.first_word_among(from_one), 1);
  EXPECT_EQ(vocabulary.first_word_among(Ids(Array<std::uint64_t>{0, 1})), 0);
  EXPECT_THROW(vocabulary.first_word_among(Ids(Array<std::uint64_t>{1, 2})), InputError);
  EXPECT_EQ(vocabulary.names_of(from_one, 1).name(0), "new york");
  EXPECT_EQ(vocabulary.names_of(from_one, 1).name(1), "#cat");
  EXPECT_THROW(vocabulary.names_of(from_one, 0), InputError);
  EXPECT_THROW(Vocabulary(folder.write("gap", "ant\n\ncat\n")), InputError);
}

}  // namespace
}  // namespace gasket::test::documents
