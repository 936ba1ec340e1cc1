"""Goes through a checkout with Stripe's Python library, against the sandbox at the URL that it is given."""

import sys
import urllib.request

import stripe


def main(base: str) -> None:
    stripe.api_key = "sk_test_1"
    stripe.api_base = base
    price = {"currency": "usd", "unit_amount": 1999, "product_data": {"name": "Café"}}
    session = stripe.checkout.Session.create(
        mode="payment", success_url=base + "/v1/account", line_items=[{"price_data": price, "quantity": 2}]
    )
    urllib.request.urlopen(session.url, b"outcome=settled").close()
    session = stripe.checkout.Session.retrieve(session.id, expand=["payment_intent.latest_charge"])
    print(session.payment_status, session.amount_total, session.payment_intent.latest_charge.captured)
    stripe.Refund.create(payment_intent=session.payment_intent.id, amount=500)
    print("refunded", sum(refund.amount for refund in stripe.Refund.list().auto_paging_iter()))
    try:
        stripe.PaymentIntent.retrieve("pi_unknown")
    except stripe.error.InvalidRequestError as error:
        print(error.code)
    try:
        stripe.PaymentIntent.create(amount=500, currency="usd", confirm=True, payment_method="pm_card_visa_chargeDeclined")
    except stripe.error.CardError as error:
        print(error.code)


main(sys.argv[1])
