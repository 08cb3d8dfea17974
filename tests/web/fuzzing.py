"""Requests drawn from an OpenAPI description or a tool's schema, well formed or not."""

import json
from urllib.parse import quote, urlencode

from waggle.model.records import NewMessage

SECRET = "Zq7x" * 8
ODD_TEXTS = [
    *("", " ", "\x00", "\ud800", "a\r\nb", "%", "..", "'\"*(", "鍵 ｻｰﾊﾞｰ 🐝", "x" * 600, "-1"),
    *("9" * 30, "git@:", "</script>", f"export API_TOKEN={SECRET}"),
]
TIMES = ["2026-01-01T00:00:00Z"] * 4 + ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"]
ODD_VALUES = [None, True, -1, 0, 2**70, 1.5, float("nan"), [], {}, [[]], *ODD_TEXTS]


def fill(waggle, word):
    """A project with one of everything, each holding `word`. Returns the ids by their kind."""
    old, one, other = (
        waggle.remember(f"{word} uses port {port}.", project="shop").memory.id
        for port in (8100, 8200, 8300)
    )
    waggle.observe([NewMessage("user", f"We chose {word} for the cache.")], project="shop")
    waggle.remember("Docs use Sphinx.", project=word, agent_id=word, session_id=word)
    new = waggle.update(old, content=f"{word} uses no port.").id
    relations = [waggle.link(one, "contradicts", other).id, waggle.link(one, "part_of", new).id]
    proposals = [waggle.propose(each, f"{word} uses port 9.").id for each in (one, new)]
    waggle.review(proposals[1], approve=True)
    return {"memory": [old, new, one, other], "relation": relations, "proposal": proposals}


class Fuzzer:
    def __init__(self, chance, ids, oddness):
        """`oddness` is how often a value ignores its schema."""
        self.chance, self.ids, self.oddness = chance, ids, oddness

    def _text(self, name, schema):
        if name.startswith("project"):
            return "shop"
        if name.endswith("branch") and self.chance.random() < 0.5:
            return ""
        if schema.get("format") == "date-time" or name in ("as_of", "since", "valid_from"):
            return self.chance.choice(TIMES)
        if name.startswith(("proposal", "edge")):
            return self.chance.choice(self.ids["proposal" if name[0] == "p" else "relation"])
        if name.endswith(("id", "ids")) or name in ("winner", "supersedes", "depends_on"):
            return self.chance.choice(self.ids["memory"] + self.ids["relation"] * (name == "id"))
        return f"The cache uses port {self.chance.randrange(100)}."

    def value(self, schema, shapes, name=""):
        if name and self.chance.random() < self.oddness:
            return self.chance.choice(self.chance.choice([ODD_VALUES, ODD_TEXTS]))
        if "$ref" in schema:
            return self.value(shapes[schema["$ref"].rpartition("/")[2]], shapes)
        if "anyOf" in schema:
            return self.value(self.chance.choice(schema["anyOf"]), shapes, name)
        if "enum" in schema:
            return self.chance.choice(schema["enum"])
        match schema.get("type"):
            case "object":
                return {
                    field: self.value(each, shapes, field)
                    for field, each in schema.get("properties", {}).items()
                    if field in ("project", *schema.get("required", ()))
                    or self.chance.random() < 0.4
                }
            case "array":
                return [self.value(schema["items"], shapes, name)] * self.chance.randrange(3)
            case "string":
                return self._text(name, schema)
            case "boolean":
                return self.chance.random() < 0.5
            case "integer" | "number":
                return schema.get("default", 5)
        return None

    def requests(self, openapi, each):
        """Yields a route's name, and the method, address and body of a request to it."""
        shapes = openapi["components"]["schemas"]
        routes = [(p, m, o) for p, methods in openapi["paths"].items() for m, o in methods.items()]
        # Deleting comes last, or the other routes would find nothing.
        for path, method, operation in sorted(routes, key=lambda route: route[1] == "delete"):
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            for _ in range(each):
                address, query = path, {}
                for given in operation.get("parameters", ()):
                    name = given["name"]
                    text = str(self.value(given["schema"], shapes, name))
                    encoded = text.encode(errors="surrogatepass")
                    address = address.replace(f"{{{name}}}", quote(encoded, safe=""))
                    query |= {name: encoded} if given["in"] == "query" else {}
                content = json.dumps(self.value(body["schema"], shapes, "body")) if body else None
                yield f"{method} {path}", method, f"{address}?{urlencode(query)}", content
