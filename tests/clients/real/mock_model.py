"""A model on loopback, in three APIs. It records each request and says its `answer`.

The answer is a text, or a function from the request to a text. Given a tool call, it makes that
call first. Given a refusal, it fails every request with that message.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "Understood."


def _anthropic(text, call):
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "mock"}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if call:
        message["id"] = "msg_0"
        block = {"type": "tool_use", "id": "toolu_1", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(text, call):
    content = [{"type": "output_text", "text": text}]
    item = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
    if call:
        script = f"text(await tools.{call[0]}({json.dumps(call[1])}))"
        item = {"type": "custom_tool_call", "call_id": "call_1", "name": "exec", "input": script}
    return [
        {"type": "response.created", "response": {"id": "r1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r1"}},
    ]


def _gemini(text, call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


def _objects(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _objects(each)


def text_in(request):
    """All that a request gives the model to read."""
    texts = (each.get("text") or each.get("content") for each in _objects(json.loads(request)))
    return "\n".join(each for each in texts if isinstance(each, str))


def tools_in(request):
    """The names of the tools that a request offers."""
    offered = (tool for each in _objects(json.loads(request)) for tool in each.get("tools", []))
    return [
        each.get("name") or each.get("type") or str(each)
        for tool in offered
        for each in tool.get("functionDeclarations", [tool])
    ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        if self.server.refusal:
            self.send_response(400)
            self.end_headers()
            self.wfile.write(json.dumps({"error": {"message": self.server.refusal}}).encode())
            return
        call = None
        # A client also asks for titles and the like, without its tools.
        if self.server.tool_call and self.server.tool_call[0] in request:
            call, self.server.tool_call = self.server.tool_call, None
        events = _gemini
        if "/messages" in self.path:
            events = _anthropic
        elif "/responses" in self.path:
            events = _openai
        answer = self.server.answer
        text = answer(request) if callable(answer) else answer
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(text, call):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.headers = []
        self.answer = REPLY
        self.refusal = None
        self.tool_call = None
