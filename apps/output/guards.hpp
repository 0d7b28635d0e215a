#pragma once

#include <gasket/apps/settings.hpp>

#include <string>
#include <string_view>

// Checks on where results go. Those that refuse throw InputError.

namespace gasket {

/// Whether what is written there cannot be taken back, as with a pipe.
bool is_stream(const std::string& path);

/// Whether a person is reading the result, who wants only the start of a long one.
bool is_terminal(const OutputOptions& output);

/// The files need not exist yet. `flags` says what named them.
void refuse_same_place(std::string_view flags, const std::string& a, const std::string& b);

/// A model's folder is replaced as a whole, so neither what the shared flags write nor `further`
/// may lie in it.
void refuse_files_in_model(const std::string& folder, const Settings& settings,
                           const std::string& further = "");

void refuse_to_replace(const std::string& output, const std::string& input,
                       const Settings& settings);

/// The same for every input that the shared flags name, and for the files in its folders.
void refuse_to_replace_input(const std::string& output, const Settings& settings);

}  // namespace gasket
