"""An Alibanca receiver on Flask and SQLite: verify, store, answer, then confirm and book in the background."""

import base64
import json
import os
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from flask import Flask, abort, request

API_BASE = os.environ["API_BASE"]
API_KEY = os.environ["API_KEY"]
DATABASE = os.environ["DATABASE"]
KEY_COOLDOWN_SECONDS = 2

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 1 << 20
wake_worker = threading.Event()


def connect() -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(DATABASE, timeout=5))


def api_get(path: str) -> Any:
    with urlopen(Request(API_BASE + path, headers={"x-api-key": API_KEY}), timeout=2) as response:
        return json.load(response)


class Keys:
    """The JWKS. An unknown kid fetches it again, but not so often that forgers can flood the provider."""

    def __init__(self) -> None:
        self.by_kid: dict[str, rsa.RSAPublicKey] = {}
        self.next_fetch = 0.0
        self.lock = threading.Lock()

    def find(self, kid: str) -> rsa.RSAPublicKey | None:
        if kid not in self.by_kid:
            with self.lock:
                if kid not in self.by_kid and time.monotonic() >= self.next_fetch:
                    self.next_fetch = time.monotonic() + KEY_COOLDOWN_SECONDS
                    self.by_kid = {
                        jwk["kid"]: rsa.RSAPublicNumbers(self.number(jwk["e"]), self.number(jwk["n"])).public_key()
                        for jwk in api_get("/v2/webhook/keys")["keys"]
                        if jwk["kty"] == "RSA"
                    }
        return self.by_kid.get(kid)

    @staticmethod
    def number(text: str) -> int:
        return int.from_bytes(base64.urlsafe_b64decode(text + "=="), "big")


keys = Keys()


def is_authentic(body: bytes, kid: str, signature: str) -> bool:
    key = keys.find(kid) if kid and signature else None
    if key is None:
        return False
    try:
        key.verify(base64.b64decode(signature, validate=True), body, padding.PKCS1v15(), hashes.SHA256())
    except (InvalidSignature, ValueError):
        return False
    return True


@app.post("/webhook")
def webhook() -> tuple[str, int]:
    body = request.get_data()  # the bytes as they came, never request.json written out again
    if not is_authentic(body, request.headers.get("x-webhook-key-id", ""), request.headers.get("x-signature", "")):
        return "", 401
    event = json.loads(body)
    if event["type"] == "payment.state.changed":
        # If this fails Flask answers 500, and the provider sends the event again.
        with connect() as db, db:
            db.execute(
                "INSERT INTO inbox (trace_id, payment_id, body) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                (event["traceId"], event["payload"]["id"], body),
            )
        wake_worker.set()
    return "", 204


if os.environ.get("ENABLE_PROBE"):

    @app.post("/orders")
    def prepare() -> tuple[str, int]:
        """Stands for the code in your app that asks the provider for a payment and stores its order."""
        with connect() as db, db:
            db.execute("INSERT INTO orders (payment_id, amount) VALUES (:id, :amountMinor)", request.get_json() or {})
        return "", 204

    @app.get("/probe/<path:payment_id>")
    def probe(payment_id: str) -> dict[str, Any]:
        with connect() as db:
            row = db.execute("SELECT state, effects, balance FROM books WHERE payment_id = ?", (payment_id,)).fetchone()
        return {"state": row[0], "effects": row[1], "balance": row[2]} if row else abort(404)


def book(db: sqlite3.Connection, payment: dict[str, str]) -> None:
    """Your business logic goes here. It commits together with the mark that the event is done."""
    state, amount = payment["state"], int(payment["amountMinor"])
    if state not in ("completed", "failed", "unknown"):  # an unknown one may still complete: never pay it again
        return
    order = db.execute("SELECT amount FROM orders WHERE payment_id = ?", (payment["id"],)).fetchone()
    if order is None:
        raise LookupError("its order may not be stored yet")
    if state == "completed":
        db.execute("INSERT INTO ledger VALUES (?, ?, ?) ON CONFLICT DO NOTHING", (payment["id"], state, amount))
        if amount != order[0]:
            state = "review"
    db.execute("UPDATE orders SET state = ? WHERE payment_id = ?", (state, payment["id"]))


def look_up(payment_id: str) -> dict[str, str] | None:
    try:
        payment: dict[str, str] = api_get("/v2/payments/" + quote(payment_id, safe=""))["payload"]
        return payment
    except HTTPError as error:
        if error.code != 404:
            raise
        app.logger.warning("the provider does not know payment %r, as with a test event", payment_id)
        return None


def work_one(db: sqlite3.Connection) -> bool:
    """Report whether an event was due."""
    job = db.execute(
        "SELECT trace_id, payment_id, attempts FROM inbox WHERE due_at <= ? ORDER BY due_at LIMIT 1", (time.time(),)
    ).fetchone()
    if job is None:
        return False
    trace_id, payment_id, attempts = job
    try:
        payment = look_up(payment_id)  # the webhook only says when to look: the polled state wins
        with db:
            if payment:
                book(db, payment)
            db.execute("UPDATE inbox SET due_at = NULL WHERE trace_id = ?", (trace_id,))
    except Exception as error:  # the event was acknowledged, so only we can retry it
        app.logger.warning("%r will be retried: %s", trace_id, error)
        retry_at = time.time() + 0.25 * 2 ** min(attempts, 10)
        with db:
            db.execute("UPDATE inbox SET attempts = attempts + 1, due_at = ? WHERE trace_id = ?", (retry_at, trace_id))
    return True


def work() -> None:
    while True:
        wake_worker.wait(0.25)
        wake_worker.clear()
        try:
            with connect() as db:
                while work_one(db):
                    pass
        except sqlite3.Error:
            app.logger.exception("the worker cannot use the database")


if __name__ == "__main__":
    # Holding one connection open spares SQLite a checkpoint after every request.
    with connect() as setup:
        setup.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
        threading.Thread(target=work, daemon=True).start()
        app.run("127.0.0.1", int(os.environ.get("PORT", "3000")))
