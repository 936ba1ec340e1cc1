"""A shop that sells credit through Stripe Checkout, on Flask and SQLite.

The webhook and the return page only say which payment to look at. One worker reads it from Stripe and books it.
"""

import os
import secrets
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import stripe
from flask import Flask, abort, redirect, request, url_for
from werkzeug.wrappers import Response

stripe.api_base = os.environ["API_BASE"]
stripe.api_key = os.environ["API_KEY"]
stripe.default_http_client = stripe.http_client.new_default_http_client(timeout=2)
WEBHOOK_SECRET = os.environ["WEBHOOK_SECRET"]
DATABASE = os.environ["DATABASE"]
CURRENCIES = ("mxn", "usd", "clp")
# A dispute with any other status is only an inquiry, or was won, so the money is ours.
WITHDRAWN = ("needs_response", "under_review", "lost")

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 1 << 20
wake_worker = threading.Event()


def connect() -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(DATABASE, timeout=5))


def enqueue(event_id: str, payment_id: str) -> None:
    with connect() as db, db:
        db.execute("INSERT INTO inbox (event_id, payment_id) VALUES (?, ?) ON CONFLICT DO NOTHING", (event_id, payment_id))
    wake_worker.set()


@app.post("/checkout")
def checkout() -> Response:
    """The payer chooses how much credit to buy. A shop with a catalogue must take the price from there."""
    amount, currency = request.form.get("amount", 0, type=int), request.form.get("currency", "").lower()
    if not 0 < amount < 10**12 or currency not in CURRENCIES:
        abort(400)
    reference = "order-" + secrets.token_hex(12)
    with connect() as db, db:  # before Stripe hears of it, so that no event can come first
        db.execute("INSERT INTO orders (reference, amount, currency) VALUES (?, ?, ?)", (reference, amount, currency))
    try:
        session = stripe.checkout.Session.create(
            mode="payment",
            line_items=[{"quantity": 1, "price_data": {"unit_amount": amount, "currency": currency, "product_data": {"name": "Credit"}}}],
            client_reference_id=reference,
            payment_intent_data={"metadata": {"order": reference}},  # a session's own metadata does not reach its intent
            success_url=url_for("thanks", _external=True) + "?session={CHECKOUT_SESSION_ID}",
            idempotency_key=reference,
        )
    except stripe.error.InvalidRequestError:  # such as an amount below Stripe's minimum
        abort(400)
    return redirect(session.url, 303)


@app.get("/thanks")
def thanks() -> str:
    """The payer may come back before the webhook, at the same instant, or never."""
    try:
        session = stripe.checkout.Session.retrieve(request.args["session"])
    except stripe.error.InvalidRequestError:
        abort(404)
    if session.payment_status != "paid":
        return "We are waiting for your payment."
    enqueue(session.id, session.payment_intent)
    return "Thank you. Your credit is on its way."


@app.post("/webhook")
def webhook() -> tuple[str, int]:
    signature = request.headers.get("Stripe-Signature", "")
    if not signature.isascii():  # the library would raise a TypeError
        return "", 400
    try:
        event = stripe.Webhook.construct_event(request.get_data(), signature, WEBHOOK_SECRET)
    except (stripe.error.SignatureVerificationError, ValueError):
        return "", 400
    if event.type.startswith(("payment_intent.", "charge.", "checkout.session.")):
        subject = event.data.object
        payment_id = subject.id if subject.object == "payment_intent" else subject.get("payment_intent")
        if payment_id:  # a session that nobody tried to pay has none
            enqueue(event.id, payment_id)  # if this fails Flask answers 500, and Stripe sends the event again
    return "", 204


def look_up(payment_id: str) -> tuple[stripe.PaymentIntent, dict[str, int]]:
    """Return the payment as it is now, and what each kind of ledger entry must add up to."""
    intent = stripe.PaymentIntent.retrieve(payment_id, expand=["latest_charge"])
    if intent.status != "succeeded":
        return intent, {}
    charge = intent.latest_charge
    disputes = stripe.Dispute.list(payment_intent=payment_id).auto_paging_iter() if charge.disputed else []
    return intent, {
        "payment": intent.amount_received,
        "refund": -charge.amount_refunded,
        "dispute": -sum(dispute.amount for dispute in disputes if dispute.status in WITHDRAWN),
    }


def state_of(intent: stripe.PaymentIntent, totals: dict[str, int], price: tuple[int, str]) -> str:
    if not totals:
        return "failed" if intent.last_payment_error else {"processing": "pending", "canceled": "expired"}.get(intent.status, "open")
    if totals["dispute"]:
        return "disputed"
    if totals["refund"]:
        return "partly-refunded" if sum(totals.values()) else "refunded"
    return "paid" if (intent.amount_received, intent.currency) == price else "review"


def book(db: sqlite3.Connection, intent: stripe.PaymentIntent, totals: dict[str, int]) -> None:
    """Your business logic goes here. It commits together with the mark that the event is done."""
    reference = intent.metadata.get("order")
    price = db.execute("SELECT amount, currency FROM orders WHERE reference = ?", (reference,)).fetchone()
    if price is None:
        return  # the payment is of another app on this account
    for entry, total in totals.items():
        # Only the difference is booked, so a repeat, a sibling event and the return page add nothing.
        (booked,) = db.execute(
            "SELECT coalesce(sum(amount), 0) FROM ledger WHERE reference = ? AND payment_id = ? AND entry = ?", (reference, intent.id, entry)
        ).fetchone()
        if total != booked:
            db.execute(
                "INSERT INTO ledger (reference, payment_id, entry, amount, currency) VALUES (?, ?, ?, ?, ?)",
                (reference, intent.id, entry, total - booked, intent.currency),
            )
    # Once a payment has paid the order, no other attempt changes its state.
    db.execute(
        "UPDATE orders SET state = ?, paid_by = ? WHERE reference = ? AND (paid_by IS NULL OR paid_by = ?)",
        (state_of(intent, totals, price), intent.id if totals else None, reference, intent.id),
    )


def work_one(db: sqlite3.Connection) -> bool:
    """Report whether an event was due."""
    job = db.execute("SELECT payment_id, attempts FROM inbox WHERE due_at <= ? ORDER BY due_at LIMIT 1", (time.time(),)).fetchone()
    if job is None:
        return False
    payment_id, attempts = job
    # One lookup answers every event that came before it, and none that comes during it.
    events = db.execute("SELECT event_id FROM inbox WHERE payment_id = ? AND due_at IS NOT NULL", (payment_id,)).fetchall()
    try:
        intent, totals = look_up(payment_id)
        with db:
            db.execute("BEGIN IMMEDIATE")  # so that what book reads is still true when it writes
            book(db, intent, totals)
            db.executemany("UPDATE inbox SET due_at = NULL WHERE event_id = ?", events)
    except Exception as error:  # the event was acknowledged, so only we can retry it
        app.logger.warning("%r will be retried: %s", payment_id, error)
        retry_at = time.time() + 0.25 * 2 ** min(attempts, 10)
        with db:
            db.executemany("UPDATE inbox SET attempts = attempts + 1, due_at = ? WHERE event_id = ?", [(retry_at, *event) for event in events])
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
    if not WEBHOOK_SECRET:
        raise SystemExit("Set WEBHOOK_SECRET: anybody can sign with an empty one.")
    # Holding one connection open spares SQLite a checkpoint after every request.
    with connect() as setup:
        setup.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
        threading.Thread(target=work, daemon=True).start()
        app.run("127.0.0.1", int(os.environ.get("PORT", "3000")))
