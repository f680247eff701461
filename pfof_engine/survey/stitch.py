"""Link each tile with the finder's own kernels, and stitch the components across tiles.

Friends lie within the larger of their two angular radii. So a galaxy is copied to every tile that
its own radius reaches, and each pair meets in some tile, however near to us one of them is.
Within a tile, a component falls into *nodes*: each copied galaxy, and all its other members as
one. Only nodes go to the client. A node is named by the lowest index in it.
"""

from functools import partial

import numpy as np

from pfof_engine.arrays import Ints
from pfof_engine.geometry.geometry import measure
from pfof_engine.groups.groups import find_leaders, in_order
from pfof_engine.linking.forest import components
from pfof_engine.linking.links import connect
from pfof_engine.survey.census import Survey, rows_of
from pfof_engine.survey.cluster import Each
from pfof_engine.survey.store import Rows, by_hash, stack, take


def find_components(survey: Survey, each: Each) -> tuple[Ints, Ints]:
    """Return the groups' richness, and the first group of each batch, then their number.

    The store then holds "labels" by piece, "members" by batch and, for scores, "halos" by hash.
    """
    tiles = range(survey.n_tiles)
    each("Tiling", partial(_scatter, survey), range(survey.n_pieces))
    linked = each("Linking", partial(_link, survey), tiles)
    richness = _stitch(survey, stack(list(filter(None, linked))))
    del linked
    before = np.cumsum(richness) - richness
    batches = np.append(np.unique(before // survey.tile_size, return_index=True)[1], len(richness))
    each("Labelling", partial(_label, survey, batches), tiles)
    return richness, batches


def _scatter(survey: Survey, k: int) -> None:
    if (piece := survey.piece(k)) is None:
        return survey.store.deal("tiles", k, {}, np.arange(0))
    geometry = measure(piece[1], survey.linking.lengths)
    radius = np.degrees(survey.linking.b_p * geometry.separation / geometry.distance)
    first, last = survey.tiles_within(piece[1].dec, radius)
    rows = rows_of(piece[1], survey.first_index[k]) | {"copied": first < last}
    return survey.store.deal("tiles", k, rows, first, last)


def _link(survey: Survey, tile: int) -> Rows:
    """Store the tile's own galaxies. Return the nodes that are, or may become, part of a group."""
    rows = survey.store.collect("tiles", tile, survey.n_pieces)
    if not rows:
        survey.store.put(f"own-{tile}", {})
        return {}
    index, copied = rows["index"], rows.pop("copied")
    catalog = survey.catalog(rows, area=survey.area / survey.n_tiles)
    component = connect(measure(catalog, survey.linking.lengths), survey.linking)

    def lowest(label: Ints) -> Ints:
        _, first, inverse = np.unique(label, return_index=True, return_inverse=True)
        return index[first][inverse]

    node = np.where(copied, index, lowest(np.where(copied, -1, component)))
    size = np.bincount(component)[component]
    own = survey.tile_of(rows["dec"]) == tile
    survey.store.put(f"own-{tile}", take(rows | {"node": node, "size": size}, own))

    is_open = (np.bincount(component, copied)[component] > 0) & (size > 1)
    nodes = {name: rows[name] for name in ("ra", "dec", "z")}
    nodes |= {"node": node, "joins": lowest(component)}
    nodes = take(nodes, is_open | (size >= survey.recipe.min_richness))
    label = np.unique(nodes["node"], return_inverse=True)[1].astype(np.int32)
    weight, labels, leader = find_leaders(label, 1, nodes["ra"], nodes["dec"], nodes["z"])
    return take(nodes, leader) | {"weight": weight[labels]}


def _stitch(survey: Survey, nodes: Rows) -> Ints:
    """Store each node's component, size and group, numbered as `Groups` numbers them."""
    names, first, place = np.unique(nodes["node"], return_index=True, return_inverse=True)
    root = components(len(names), place, np.searchsorted(names, nodes["joins"]))
    size = np.bincount(root, nodes["weight"][first], len(names)).astype(np.int64)[root]
    sky = [nodes[name][first] for name in ("ra", "dec", "z")]
    leader = find_leaders(root, 1, *sky)[2]
    leader = leader[size[leader] >= survey.recipe.min_richness]
    leader = leader[in_order(size[leader], leader, *sky)]
    number = np.full(len(names), -1, np.int32)
    number[root[leader]] = np.arange(len(leader))
    survey.store.put_arrays(node=names, component=names[root], size=size, group=number[root])
    return size[leader]


def _label(survey: Survey, batches: Ints, tile: int) -> None:
    store = survey.store
    if not (rows := store.get(f"own-{tile}")):
        for name in ("labels", "members", "halos"):
            store.deal(name, tile, {}, np.arange(0))
        return
    node = rows.pop("node")
    known, place = store.look_up("node", node)
    found = {"component": node, "size": rows.pop("size"), "group": np.full(len(node), -1, np.int32)}
    for name, values in found.items():
        values[known] = store.array(name)[place]
    index, group = rows["index"], found["group"]
    piece = np.searchsorted(survey.first_index, index, "right") - 1
    store.deal("labels", tile, {"index": index, "group": group}, piece)
    store.deal(
        "members", tile, rows | {"group": group}, np.searchsorted(batches, group, "right") - 1
    )
    if survey.is_scored:
        hand = np.where(rows["halo"] < 0, -1, by_hash(rows["halo"], survey.n_tiles))
        store.deal("halos", tile, found | {"halo": rows["halo"]}, hand)
