"""An entity's links, laid out from left to right: itself, what it shares rows with, and what those do."""

from dataclasses import dataclass

from triage.domain.desk.entities.links import Link
from triage.domain.desk.entities.profile import Profile
from triage.domain.store.privacy.entities import Entity
from triage.web.desk.rows import Field, RowLayout

MOST_IN_A_COLUMN = 8
NODE_WIDTH, NODE_HEIGHT = 160, 36
COLUMN_PITCH, ROW_PITCH = 200, 42


@dataclass(frozen=True)
class Node:
    field: Field
    x: int
    y: int
    is_confirmed: bool


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[str]
    """SVG paths."""
    width: int
    height: int
    is_deep: bool
    """It has a second step, and so is too wide for a phone."""
    node_width: int = NODE_WIDTH
    node_height: int = NODE_HEIGHT


def graph_of(profile: Profile, links: list[Link], layout: RowLayout) -> Graph:
    """Entities that lead further are drawn before those that do not."""
    leading_on = {link.through for link in links}
    direct = sorted((link for link in links if not link.through), key=lambda link: link.entity not in leading_on)
    direct = direct[:MOST_IN_A_COLUMN]
    further = [link for near in direct for link in links if link.through == near.entity][:MOST_IN_A_COLUMN]
    columns = [
        column for column in ([Link(profile.entity, profile.rows, profile.confirmed)], direct, further) if column
    ]
    height = max(map(len, columns)) * ROW_PITCH

    nodes: dict[Entity, Node] = {}
    for depth, column in enumerate(columns):
        top = (height - len(column) * ROW_PITCH) // 2
        for place, link in enumerate(column):
            x, y = depth * COLUMN_PITCH + 1, top + place * ROW_PITCH + 3
            nodes[link.entity] = Node(layout.entity(link.entity), x, y, link.confirmed > 0)
    edges = [_curve(nodes[link.through or profile.entity], nodes[link.entity]) for link in direct + further]
    return Graph(list(nodes.values()), edges, (len(columns) - 1) * COLUMN_PITCH + NODE_WIDTH + 2, height, bool(further))


def _curve(start: Node, end: Node) -> str:
    left, right = start.x + NODE_WIDTH, end.x
    middle, from_y, to_y = (left + right) // 2, start.y + NODE_HEIGHT // 2, end.y + NODE_HEIGHT // 2
    return f"M{left} {from_y}C{middle} {from_y} {middle} {to_y} {right} {to_y}"
