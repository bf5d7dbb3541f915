def search(graph, start):
    visited = {start}
    queue = [start]
    order = []
    while queue:
        node = queue.pop(0)
        order.append(node)
        for neighbour in graph[node]:
            if neighbour not in visited:
                visited.add(neighbour)
                queue.append(neighbour)
    return order


def inputs(rng, size):
    """`size` nodes can be reached, some by several ways, and one cannot."""
    lost, *nodes = rng.sample(range(max(20, 2 * size)), max(size, 1) + 1)
    edges = {node: set() for node in nodes}
    for index, node in enumerate(nodes[1:], 1):
        edges[rng.choice(nodes[max(0, index - 3) : index])].add(node)
        edges[node].add(rng.choice(nodes))
    edges[lost] = {rng.choice(nodes)}
    graph = {node: sorted(edges[node] - {node}) for node in sorted(edges)}
    for neighbours in graph.values():
        rng.shuffle(neighbours)
    return graph, nodes[0]
