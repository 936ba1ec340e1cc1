"""Answers 200 to everything."""

import os

from flask import Flask, request

app = Flask(__name__)


@app.post("/webhook")
def webhook():
    return {"received": len(request.get_data())}


app.run("127.0.0.1", int(os.environ["PORT"]))
