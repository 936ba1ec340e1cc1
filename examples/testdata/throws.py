"""Rivopay. compare_digest throws on a missing signature, and on text that is not ASCII."""

import hmac
import os
from datetime import datetime, timezone

from flask import Flask, request

app = Flask(__name__)


@app.post("/webhook")
def webhook():
    timestamp = request.headers.get("X-Webhook-Timestamp", "")
    body = request.get_data()
    digest = hmac.new(os.environ["WEBHOOK_SECRET"].encode(), timestamp.encode() + b"\n" + body, "sha256").hexdigest()
    if not hmac.compare_digest(request.headers.get("X-Webhook-Signature"), f"sha256={digest}"):
        return "", 401
    try:
        age = datetime.now(timezone.utc) - datetime.strptime(timestamp, "%Y-%m-%dT%H:%M:%S.%f%z")
    except ValueError:
        return "", 401
    return "", 200 if abs(age.total_seconds()) <= 300 else 401


app.run("127.0.0.1", int(os.environ["PORT"]))
