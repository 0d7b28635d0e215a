#pragma once

#include <gasket/graph/ids.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace gasket {

/// A distribution over discrete variables, in proportion to the product of its factors. Variables
/// and their states count from 0.
struct GraphicalModel {
  static constexpr Index most_states = 65'535;
  static constexpr std::uint64_t most_entries = std::uint64_t{1} << 28;  ///< in one table

  struct Factor {
    std::vector<Index> scope;   ///< distinct variables
    std::vector<double> table;  ///< none negative; the last variable's state changes fastest

    void serialize(auto& archive) { archive(scope, table); }
  };
  struct Observation {
    Index variable = 0;
    Index state = 0;
  };

  std::vector<Index> states;  ///< how many each variable has
  std::vector<Factor> factors;
  std::vector<Observation> evidence;

  void serialize(auto& archive) { archive(states, factors, evidence); }

  /// Throws InputError unless the model is as described above.
  void check() const;
  /// These throw InputError too. The first returns the size of the scope's table.
  std::uint64_t check_scope(const std::vector<Index>& scope) const;
  void check_observation(Observation observation) const;
};

/// Reads a MARKOV or BAYES model in the format of the UAI competitions and, unless its path is
/// empty, its evidence. Throws InputError, with the file and the line.
GraphicalModel read_uai(const std::string& path, const std::string& evidence_path = "");

}  // namespace gasket
