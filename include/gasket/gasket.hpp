#pragma once

// All of gasket's public interface. What this includes, directly or not, is what gets installed.

#include <gasket/apps/command.hpp>
#include <gasket/base/per_thread.hpp>
#include <gasket/base/radix_sort.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/cluster/launch.hpp>
#include <gasket/engine/checkpoint/checkpoints.hpp>
#include <gasket/engine/data_files.hpp>
#include <gasket/engine/frontier.hpp>
#include <gasket/engine/operations.hpp>
#include <gasket/engine/recording.hpp>
#include <gasket/engine/replicas.hpp>
#include <gasket/engine/run.hpp>
#include <gasket/graph/generate.hpp>
#include <gasket/graph/vertex_order.hpp>
#include <gasket/partition/ingress.hpp>
#include <gasket/partition/parts.hpp>
#include <gasket/toolkits/betweenness.hpp>
#include <gasket/toolkits/color.hpp>
#include <gasket/toolkits/communities.hpp>
#include <gasket/toolkits/components.hpp>
#include <gasket/toolkits/cores.hpp>
#include <gasket/toolkits/degrees.hpp>
#include <gasket/toolkits/diameter.hpp>
#include <gasket/toolkits/groups.hpp>
#include <gasket/toolkits/pagerank.hpp>
#include <gasket/toolkits/recommenders.hpp>
#include <gasket/toolkits/traversal.hpp>
#include <gasket/toolkits/triangles.hpp>
