#pragma once

// Matrix factorisation, from ratings to top lists. docs/recommenders.md is the guide.

#include <gasket/toolkits/recommend/model.hpp>
#include <gasket/toolkits/recommend/queries.hpp>
#include <gasket/toolkits/recommend/ratings.hpp>
#include <gasket/toolkits/recommend/train.hpp>
