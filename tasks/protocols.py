"""The two protocols. Both are greedy, use the chat template and end a response that loops."""

from dataclasses import dataclass

from skillbench.tasks.inputs.errors import unknown


@dataclass(frozen=True)
class Protocol:
    name: str
    items_per_skill: int
    max_new_tokens: int
    thinking: bool


PAPER = Protocol("paper", items_per_skill=100, max_new_tokens=4096, thinking=True)
LITE = Protocol("lite", items_per_skill=30, max_new_tokens=256, thinking=False)
PROTOCOLS = {protocol.name: protocol for protocol in (PAPER, LITE)}


def find_protocol(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise unknown("protocol", name, PROTOCOLS)
    return PROTOCOLS[name]
