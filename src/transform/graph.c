/* A directed graph in which marks spread along edges.
 *
 * Each edge is in two linked lists: that of the edges out of one node, and that of the edges into
 * another. So adding one allocates no list, and a search may go in either direction. The numbers
 * have 32 bits, since a large program has millions of them. */
#include "transform/graph.h"
#include "base/memory.h"

#define NO_EDGE UINT32_MAX

/* In both structs, the arrays are by graph_direction. */
typedef struct graph_node {
    uint32_t first_edge[DIRECTION_COUNT];
    uint8_t marks;
} graph_node;

typedef struct graph_edge {
    uint32_t leads_to[DIRECTION_COUNT];
    uint32_t next_edge[DIRECTION_COUNT];
    uint8_t kinds;
} graph_edge;

/* Makes sure that an array of the graph has an element `index`, or marks the graph exhausted. */
static bool reserve(marked_graph *graph, void *array_address, size_t *capacity, size_t index,
                    size_t element_size) {
    if (graph->exhausted)
        return false;
    if (index >= UINT32_MAX || !mem_reserve(array_address, capacity, index, element_size))
        graph->exhausted = true;
    return !graph->exhausted;
}

size_t graph_add_nodes(marked_graph *graph, size_t count) {
    size_t first = graph->node_count;
    size_t end = first + count;
    if (!reserve(graph, (void *)&graph->nodes, &graph->node_capacity, end, sizeof(graph_node)))
        return first;

    for (size_t i = first; i < end; i++)
        graph->nodes[i] = (graph_node){.first_edge = {NO_EDGE, NO_EDGE}};
    graph->node_count = end;
    return first;
}

void graph_connect(marked_graph *graph, size_t from, size_t to, unsigned kinds) {
    if (from == NO_NODE || to == NO_NODE)
        return;
    size_t number = graph->edge_count;
    if (!reserve(graph, (void *)&graph->edges, &graph->edge_capacity, number, sizeof(graph_edge)))
        return;
    graph->edge_count++;

    graph_edge *edge = &graph->edges[number];
    edge->kinds = (uint8_t)kinds;
    edge->leads_to[ALONG_EDGES] = (uint32_t)to;
    edge->leads_to[AGAINST_EDGES] = (uint32_t)from;

    edge->next_edge[ALONG_EDGES] = graph->nodes[from].first_edge[ALONG_EDGES];
    graph->nodes[from].first_edge[ALONG_EDGES] = (uint32_t)number;
    edge->next_edge[AGAINST_EDGES] = graph->nodes[to].first_edge[AGAINST_EDGES];
    graph->nodes[to].first_edge[AGAINST_EDGES] = (uint32_t)number;
}

void graph_mark(marked_graph *graph, size_t node, unsigned marks) {
    if (node != NO_NODE && !graph->exhausted)
        graph->nodes[node].marks |= marks;
}

void graph_spread(marked_graph *graph, unsigned mark, unsigned kinds, graph_direction direction) {
    if (graph->exhausted)
        return;
    /* A node goes on this stack only as it gets the mark, so there is room for all. */
    uint32_t *pending = mem_alloc(graph->node_count * sizeof(uint32_t));
    if (pending == NULL) {
        graph->exhausted = true;
        return;
    }

    graph_node *nodes = graph->nodes;
    size_t pending_count = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        if ((nodes[i].marks & mark) != 0)
            pending[pending_count++] = (uint32_t)i;
    }

    while (pending_count > 0) {
        pending_count--;
        uint32_t next = nodes[pending[pending_count]].first_edge[direction];
        while (next != NO_EDGE) {
            const graph_edge *edge = &graph->edges[next];
            uint32_t neighbour = edge->leads_to[direction];
            if ((edge->kinds & kinds) != 0 && (nodes[neighbour].marks & mark) == 0) {
                nodes[neighbour].marks |= mark;
                pending[pending_count++] = neighbour;
            }
            next = edge->next_edge[direction];
        }
    }
    mem_free(pending);
}

unsigned graph_marks(const marked_graph *graph, size_t node) { return graph->nodes[node].marks; }

void graph_free(marked_graph *graph) {
    mem_free(graph->nodes);
    mem_free(graph->edges);
    *graph = (marked_graph){0};
}
