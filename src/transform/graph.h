/* A directed graph in which marks spread along edges. The meanings of the marks, and of the kinds
 * of edges, are the caller's. Each is a set of up to eight bits.
 *
 * A graph starts zeroed. When memory runs out it sets `exhausted` and ignores all that follows, so
 * the caller checks once, at the end. */
#ifndef SN_TRANSFORM_GRAPH_H
#define SN_TRANSFORM_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stands in place of a node. Marking it or connecting it does nothing. */
#define NO_NODE SIZE_MAX

typedef enum { ALONG_EDGES, AGAINST_EDGES, DIRECTION_COUNT } graph_direction;

typedef struct {
    struct graph_node *nodes;
    size_t node_count;
    size_t node_capacity;
    struct graph_edge *edges;
    size_t edge_count;
    size_t edge_capacity;
    bool exhausted;
} marked_graph;

/* Adds `count` nodes without marks, and returns the number of the first. The others follow it. */
size_t graph_add_nodes(marked_graph *graph, size_t count);

/* Adds an edge of these kinds. */
void graph_connect(marked_graph *graph, size_t from, size_t to, unsigned kinds);

/* Adds marks to a node. */
void graph_mark(marked_graph *graph, size_t node, unsigned marks);

/* Gives `mark` to each node that can be reached from one that has it, by edges that are of any of
 * these kinds. It takes linear time. */
void graph_spread(marked_graph *graph, unsigned mark, unsigned kinds, graph_direction direction);

/* Returns the marks of a node, which the graph must have. */
unsigned graph_marks(const marked_graph *graph, size_t node);

/* Frees the graph's memory, and zeroes it. */
void graph_free(marked_graph *graph);

#endif
