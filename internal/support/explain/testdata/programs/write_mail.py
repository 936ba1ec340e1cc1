"""Writes a text and the files that it names as emails, with a form feed between them."""

import sys
from email.message import EmailMessage
from pathlib import Path


def mail(text: str, charset: str, encoding: str) -> EmailMessage:
    message = EmailMessage()
    message["From"] = "ana@shop.example"
    message.set_content(text, charset=charset, cte=encoding)
    message.add_alternative(f"<pre>{text}</pre>", subtype="html")
    message.add_attachment(b"\x89PNG", maintype="image", subtype="png", filename="logo.png")
    for path in map(Path, sys.argv[2:]):
        message.add_attachment(path.read_bytes(), maintype="application", subtype="octet-stream", filename=path.name)
    return message


forwarded = EmailMessage()
forwarded["From"] = "luis@shop.example"
forwarded.set_content("Mira esto.")
forwarded.add_attachment(mail(sys.argv[1], "utf-8", "quoted-printable"))
mails = [mail(sys.argv[1], "iso-8859-1", "quoted-printable"), mail(sys.argv[1], "utf-8", "base64"), forwarded]
sys.stdout.buffer.write(b"\f".join(map(bytes, mails)))
