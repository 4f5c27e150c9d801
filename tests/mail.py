"""A real SMTP server and a real HTTP server on this machine, which can be stopped and started again."""

import json
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from aiosmtpd.controller import Controller

from benchmarks.postgres import free_port

SITE_URL = "https://scopeline.example"


class MailServer:
    def __init__(self):
        self.port, self.messages, self._controller = free_port(), [], None
        self.unknown = set()  # addresses that it refuses
        self.hangs_up = False  # after it has taken a message, and before it says so
        self.env = {
            "SCOPELINE_SMTP_HOST": "127.0.0.1",
            "SCOPELINE_SMTP_PORT": str(self.port),
            "SCOPELINE_SMTP_SECURITY": "none",
            "SCOPELINE_MAIL_FROM": "Scopeline <scopeline@example.org>",
            "SCOPELINE_URL": SITE_URL,
        }

    def start(self, **options):
        self._controller = Controller(self, "127.0.0.1", self.port, server_hostname="localhost", **options)
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
        self._controller = None

    def take(self):
        taken, self.messages = self.messages, []
        return taken

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content.replace(b"\r\n", b"\n"), policy=policy.default))
        if self.hangs_up:
            server.transport.abort()
        return "250 OK"


@pytest.fixture
def mail_server(settings):
    """This process sends through it. Give `env` to any other that should."""
    server = MailServer()
    settings.SMTP = {"host": "127.0.0.1", "port": server.port}
    settings.DEFAULT_FROM_EMAIL, settings.SITE_URL = server.env["SCOPELINE_MAIL_FROM"], SITE_URL
    server.start()
    yield server
    server.stop()


class ChatServer:
    def __init__(self):
        self.port, self.status, self.posts, self._server = free_port(), 202, [], None
        self.host = f"http://127.0.0.1:{self.port}"

    def start(self):
        chat = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                chat.posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
                self.send_response(chat.status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(self.path.encode())

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", self.port), Handler)
        Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


@pytest.fixture
def chat_server(settings):
    server = ChatServer()
    settings.WEBHOOK_HOSTS, settings.SITE_URL = [server.host], SITE_URL
    server.start()
    yield server
    server.stop()
