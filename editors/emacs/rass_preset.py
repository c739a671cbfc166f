"""For the multiplexer `rass`, which by itself asks only the first server for a hover."""

from rassumfrassum.frassum import LspLogic

HOVER = "textDocument/hover"


class EveryHover(LspLogic):
    async def on_client_request(self, method, params, servers):
        if method == HOVER:
            return [each for each in servers if each.caps.get("hoverProvider")]
        return await super().on_client_request(method, params, servers)

    def process_responses(self, method, items):
        if method != HOVER:
            return super().process_responses(method, items)
        hovers = [each.payload for each in items if each.payload and not each.is_error]
        if len(hovers) < 2:
            return next(iter(hovers), None), False
        # Eglot renders each entry of a list by its own kind.
        parts = [each["contents"] for each in hovers]
        return {"contents": [entry for part in parts for entry in (part if isinstance(part, list) else [part])]}, False


def logic_class():
    return EveryHover
