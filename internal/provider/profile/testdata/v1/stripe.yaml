version: 1
name: stripe
summary: Stripe's snapshot events for a PaymentIntent

variables:
  api_version:
    default: 2026-03-25.dahlia
    about: The api_version of each event. Stripe's Go library refuses one from another release than its own.

secret:
  prefix: whsec_ # it is part of the key, which is used as text

signature:
  algorithm: hmac-sha256
  signed: "{timestamp}.{body}"
  encoding: hex
  header: Stripe-Signature
  prefix: v1=
  separator: ","
  overlap: 24h

timestamp:
  header: Stripe-Signature
  prefix: t=
  separator: ","
  format: unix-seconds
  window: 5m
  allow_future: true

delivery:
  deadline: 10s
  waits: [1m, 5m, 30m, 1h, 2h, 4h, 8h, 16h, 32h]
  resign: true

ids:
  payment: pi_{alnum:24}
  event: evt_{alnum:24}

fields:
  type: type
  event_id: id
  payment_id: data.object.id
  amount: data.object.amount
  shares: [data.object.amount_received, data.object.amount_captured, data.object.amount_refunded]
  text: data.object.description
  times: {created: unix-seconds, data.object.created: unix-seconds}
  personal: [data.object.receipt_email, data.object.billing_details, data.object.shipping, data.object.client_secret]

body:
  id: evt_1
  object: event
  api_version: "${api_version}"
  created: 1790000000
  data:
    object: &intent
      id: pi_1
      object: payment_intent
      amount: 125000
      amount_received: 0
      canceled_at: null
      cancellation_reason: null
      created: 1790000000
      currency: mxn
      customer: null
      description: Pedido 1042
      last_payment_error: null
      latest_charge: null
      livemode: false
      metadata: {}
      payment_method_types: [card]
      receipt_email: null
      status: processing
  livemode: false
  pending_webhooks: 1
  request: {id: null, idempotency_key: null}
  type: "{event}"

events:
  - name: payment_intent.succeeded
    outcome: settled
    set:
      data.object.status: succeeded
      data.object.amount_received: 125000
      data.object.latest_charge: ch_{paymentId}
    variants:
      - default
      - name: no-description
        about: with a null description
        set: {data.object.description: null}

  - name: payment_intent.payment_failed
    outcome: failed
    set:
      data.object.status: requires_payment_method
      data.object.last_payment_error: {type: card_error, code: card_declined, decline_code: generic_decline}

  - name: charge.refunded
    outcome: reversed
    payment_id: data.object.payment_intent
    set:
      data.object:
        id: ch_{paymentId}
        object: charge
        amount: 125000
        amount_captured: 125000
        amount_refunded: 125000
        captured: true
        created: 1790000000
        currency: mxn
        description: Pedido 1042
        livemode: false
        metadata: {}
        paid: true
        payment_intent: pi_1
        refunded: true
        status: succeeded
    record: {status: succeeded} # a refund does not change its PaymentIntent

  - name: payment_intent.canceled
    outcome: expired
    set:
      data.object.status: canceled
      data.object.canceled_at: 1790000000
      data.object.cancellation_reason: expired

lookup:
  path: /v1/payment_intents/{id}
  pending: *intent
  amount: amount
  copy: data.object
  optional: true

dedupe:
  key: "{field:id}"
  advice: the event's id

levels:
  - checks: timing/deadline
    level: should
    why: Stripe publishes no deadline; this one is assumed.

notes:
  - >-
    Events carry api_version ${api_version}. If your Stripe library expects another release and refuses
    them, pass --var api_version=ITS_VERSION.

assumed:
  - The deadline is 10 seconds.
  - The waits between retries. Stripe says only that they back off for up to three days.
  - Bodies hold the commonly read fields of each object, not all of them.
  - A full refund stands for reversed, and a cancellation with the reason expired for expired.
  - The shape of the lookup's errors.
