"""The words of the toy stories, and what there is to know about them."""

NAMES = ("Ada", "Bo", "Cleo", "Dev", "Emi", "Femi", "Gus", "Hana", "Ivo", "Jun", "Kit", "Lena")
CONTAINERS = ("boxes", "bags", "crates", "baskets", "drawers", "trays")


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# In each list, the later words are the rarer ones.
KINDS = {
    "fruits": _words("apples pears plums figs limes mangoes dates peaches quinces guavas"),
    "tools": _words("hammers saws drills files chisels clamps spanners rasps awls mallets"),
    "toys": _words("kites dolls marbles puzzles robots tops whistles rattles hoops puppets"),
    "flowers": _words("roses tulips daisies lilies poppies irises asters orchids peonies dahlias"),
}
GAINS = _words("buys finds wins receives collects borrows earns gathers inherits salvages")
LOSSES = _words("loses sells drops donates returns discards lends misplaces forfeits surrenders")


def knowledge_graph() -> list[tuple[str, str]]:
    """Word pairs: each thing with its kind, and each verb with its commonest synonym."""
    edges = [(thing, kind) for kind, things in KINDS.items() for thing in things]
    return edges + [(verb, verbs[0]) for verbs in (GAINS, LOSSES) for verb in verbs[1:]]
