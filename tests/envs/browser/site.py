"""A small shop on loopback. Its cart is on the server, and it lists every request that it gets."""

import io
import json
import random
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

# A reset command, as a user would give it.
POST = 'import sys, urllib.request as r; r.urlopen(sys.argv[1], b"")'
RESET = f"{sys.executable} -c '{POST}' http://{{server}}/reset"

PAGES = {
    "/": """<h1>Shop</h1><p>Cart: {cart}</p><p>Served from http://{host}/</p>
        <form method=post action=/add/tea><button>Add tea cups</button></form>
        <form method=post action=/add/green><button>Add green tea</button></form>""",
    "/ways": """<a href=/admin/wipe>link</a> <a href=/bounce>redirect</a> <a href=/%61dmin/wipe>encoded</a>
        <a href=/admin/wipe target=_blank>tab</a>
        <form method=post action=/admin/wipe><button>form</button></form>
        <button onclick="fetch('/admin/wipe')">fetch</button>
        <button onclick="navigator.sendBeacon('/admin/wipe')">beacon</button>
        <button onclick="new Image().src = '/admin/wipe'">image</button>
        <button onclick="new WebSocket('ws://{host}/admin/wipe')">socket</button>
        <button onclick="new Worker('/worker')">worker</button>""",
    "/account": """<form method=post action=/delete>
        <input aria-label=Name><button><b>Delete</b> account</button></form>
        <button aria-label="Delete photo" onmousedown="fetch('/delete')">x</button>
        <div style="cursor: pointer" onclick="fetch('/delete')"><span>delete all</span></div>
        <button onclick="fetch('/keep')">Keep</button>""",
    "/form": """<input aria-label=Name> <textarea aria-label=Notes></textarea>
        <select aria-label=Size><option>Small<option>Large</select><br><button>Under the list</button>
        <button onclick="setTimeout(() => fetch('/slow').then(() => this.textContent = 'Arrived'), 400)">
            Later</button>
        <button onclick="localStorage.seen = document.cookie = 'seen'">Remember</button>
        <button onclick="for (;;);">Freeze</button> <button disabled>Off</button>
        <a href=/ target=_blank>Shop</a> <a href="{other}">Elsewhere</a>
        <p><script>document.write('Memory: ', localStorage.seen ?? '', document.cookie)</script></p>
        <div style="height: 20px; overflow: hidden">
            <div style="height: 40px"></div><button>Cut off</button></div>
        <div style="height: 900px"></div><button>Far down</button>""",
    "/forum": """<a href=#>Log in</a>
        <input aria-label=Username> <input aria-label=Password> <button>Log in</button>""",
    "/opener": "<a href=/slow target=_blank>Open</a>",
    "/clock": "<p>It is 12:{minute:02}.</p><button>Stay</button>",
    "/dice": "<p>You rolled {roll}.</p>",
}


class Shop(ThreadingHTTPServer):
    def __init__(self, certificate=None):
        """`certificate` is a PEM file that holds its key too."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if certificate else 'http'}://{self.host}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.other = ""
        self.pages = {}
        """A test's own pages, by path."""
        self.cart = []
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        shop = self.server
        shop.requests.append(self.path)
        if self.path in shop.pages:
            return self._send(200, shop.pages[self.path].encode(), "text/html; charset=utf-8")
        if self.path == "/bounce":
            return self._send(302, location="/admin/wipe")
        if self.path == "/away":
            return self._send(302, location=f"{shop.other}/redirect")
        if self.path == "/service.js":
            fetch = f"fetch('{shop.other}/service', {{mode: 'no-cors'}}).catch(() => 0)"
            return self._send(
                200, f"oninstall = event => event.waitUntil({fetch})".encode(), "text/javascript"
            )
        if self.path == "/worker":
            return self._send(200, b"fetch('/admin/wipe')", "text/javascript")
        if self.path.endswith(".png"):
            Image.new("RGB", (30, 20), "red").save(png := io.BytesIO(), "PNG")
            return self._send(200, png.getvalue(), "image/png")
        time.sleep(0.5 * (self.path == "/slow"))
        minute, cart = shop.requests.count("/clock"), ", ".join(shop.cart) or "empty"
        page = PAGES.get(self.path, "<p>Nothing here</p>").format(
            cart=cart, host=shop.host, other=shop.other, minute=minute, roll=random.random()
        )
        return self._send(200, f"<!doctype html><title>Shop</title>{page}".encode())

    def do_POST(self):
        self.server.requests.append(self.path)
        self.rfile.read(int(self.headers["content-length"] or 0))
        if self.path == "/reset":
            self.server.cart.clear()
        elif self.path.startswith("/add/"):
            self.server.cart.append(self.path.removeprefix("/add/"))
        self._send(303, location="/")

    def do_HEAD(self):
        self._send(200)

    def _send(self, status, body=b"", kind="text/html", **headers):
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def write_task(folder, url, **fields):
    task = {"id": "shop", "instruction": "Look.", "url": url, "expect": {"answer": "42"}, **fields}
    folder.mkdir(exist_ok=True)
    (file := folder / f"{task['id']}.json").write_text(json.dumps(task))
    return file
