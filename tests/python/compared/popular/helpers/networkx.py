import networkx as nx


def call():
    club, tasks = nx.karate_club_graph(), nx.DiGraph([("a", "b"), ("a", "c"), ("c", "b")])
    central = sorted(nx.betweenness_centrality(club).items(), key=lambda pair: -pair[1])[:3]
    groups = [sorted(group) for group in nx.community.louvain_communities(club, seed=1)]
    return nx.dijkstra_path(club, 16, 25), central, groups, list(nx.topological_sort(tasks)), nx.node_link_data(tasks)
