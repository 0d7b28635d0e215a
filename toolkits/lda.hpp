#pragma once

// Latent Dirichlet allocation: topics from the counts of words in documents.

#include <gasket/graph/vocabulary.hpp>
#include <gasket/toolkits/lda/infer.hpp>
#include <gasket/toolkits/lda/model.hpp>
#include <gasket/toolkits/lda/train.hpp>
