"""Completes a review study with scripted ratings, which are test input and no person's.

python scripted_rater.py LINK...
"""

import random
import sys
from typing import Any

import httpx2


def words(nodes: list[Any]) -> str:
    """An answer arrives as rendered Markdown."""
    return "".join(node if isinstance(node, str) else words(node["children"]) for node in nodes)


def rating(item: dict[str, Any], seed: int) -> int:
    answer = words(item["replies"][0]["text"])
    city = item["references"][0].split(" é ")[1].rstrip(".")
    return random.Random(f"{seed} {item['input']}").choice([4, 5, 5] if city in answer else [1, 1, 2])


def complete(link: str, seed: int) -> int:
    site, _, token = link.partition("/survey/#")
    client = httpx2.Client(base_url=site, headers={"Authorization": f"Bearer {token}"}, timeout=60)

    def post(route: str, **body: Any) -> Any:
        return client.post(f"/api/v1/survey/{route}", json=body).raise_for_status().json()

    with client:
        place, rated = post("place"), 0
        while place["step"] is not None and place["page"] != "done":
            if item := place["item"]:
                given = {"value": rating(item, seed), "at": place["now"]}
                post("answers", step=place["step"], answers={place["slots"][0]["slot"]: given})
                rated += 1
            place = post("next", step=place["step"])
    return rated


if __name__ == "__main__":
    for number, link in enumerate(sys.argv[1:]):
        print(f"Gave {complete(link, number)} scripted ratings.")
