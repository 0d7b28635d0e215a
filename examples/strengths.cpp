// A model of one's own on a table: players' strengths from lines of `winner loser` (Bradley and
// Terry, 1952). It shows 64-bit keys, AdaGrad as the rule at a row's master, clocks and
// checkpoints.
//
//   strengths games.txt --workers 3 --staleness 2 --checkpoint saved

#include <gasket/gasket.hpp>

#include <algorithm>
#include <cmath>
#include <istream>
#include <span>
#include <string>
#include <vector>

#include "my_lines.hpp"

struct Game {
  gasket::RowKey winner = 0;
  gasket::RowKey loser = 0;
};

std::istream& operator>>(std::istream& in, Game& game) { return in >> game.winner >> game.loser; }

/// A row is a strength and, as its state, the sum of its squared slopes. An update is a slope and
/// its square, so that updates can be added up on their way to the master.
void adagrad(std::span<double> row, std::span<const double> update) {
  row[1] += update[1];
  row[0] += 0.3 * update[0] / std::sqrt(1 + row[1]);
}

void learn_from(std::span<const Game> games, gasket::Table<double>& table) {
  std::vector<gasket::RowKey> players;
  for (const Game& game : games) players.insert(players.end(), {game.winner, game.loser});
  std::vector<double> strengths(players.size());
  table.pull(players, strengths);
  std::vector<double> updates;
  for (std::size_t i = 0; i < players.size(); i += 2) {
    const double surprise = 1 / (1 + std::exp(strengths[i] - strengths[i + 1]));
    updates.insert(updates.end(), {surprise, surprise * surprise, -surprise, surprise * surprise});
  }
  table.push(players, updates);
}

void write_strengths(gasket::Task& task, gasket::Table<double>& table) {
  std::vector<gasket::RowKey> players = gasket::gather_joined(task.cluster(), table.own_keys());
  std::ranges::sort(players);
  std::vector<double> strengths(players.size());
  table.pull(players, strengths);
  task.write_file([&](gasket::OutputFile& file) {
    std::string text;
    for (std::size_t i = 0; i < players.size(); ++i) {
      text += std::to_string(players[i]) + '\t' + std::to_string(strengths[i]) + '\n';
    }
    file.write(file.encode(text));
  });
}

// NOLINTNEXTLINE(bugprone-exception-escape): run_main catches what the job throws
int main(int argc, char** argv) {
  std::uint64_t epochs = 10;
  const auto job = [&](gasket::Task& task) {
    const std::vector<Game> games = my_lines<Game>(task);
    gasket::Table<double> table(
        task.cluster(),
        {.state_width = 1, .update_width = 2, .staleness = gasket::staleness_of(task.options())},
        adagrad);
    gasket::SavedState state;
    table.save_in(state);
    gasket::Checkpointer checkpointer(task.cluster(), task.options(), "strengths");
    for (auto epoch = checkpointer.resume(state); epoch < epochs; ++epoch) {
      for (std::span<const Game> rest = games; !rest.empty();) {
        const std::size_t batch = std::min<std::size_t>(rest.size(), 64);
        learn_from(rest.first(batch), table);
        table.clock();
        rest = rest.subspan(batch);
      }
      table.synchronize();  // workers may have had different numbers of batches
      checkpointer.end_round(state);
    }
    write_strengths(task, table);
  };
  return gasket::run_main(argc, argv,
                          {"strengths",
                           "Rate players by the games that they won and lost",
                           {{"--epochs", &epochs, "Passes over the games"}},
                           job,
                           gasket::Scope::rows});
}
