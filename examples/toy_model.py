"""Two stand-in models behind an OpenAI-style API on loopback, for trying the live commands.

python toy_model.py PORT

Both add up the numbers in a prompt. `careless` is wrong whenever the sum is odd.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        total = sum(map(int, re.findall(r"\d+", request["messages"][0]["content"])))
        if request["model"] == "careless":
            total += total % 2
        body = json.dumps({"choices": [{"message": {"role": "assistant", "content": f"Answer: {total}"}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
