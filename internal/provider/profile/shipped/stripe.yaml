version: 1
name: stripe
summary: Stripe's snapshot events for Checkout, PaymentIntents, refunds and disputes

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
  decoy: v0=

timestamp:
  header: Stripe-Signature
  prefix: t=
  separator: ","
  format: unix-seconds
  window: 5m
  allow_future: true

headers:
  User-Agent: Stripe/1.0 (+https://stripe.com/docs/webhooks)

delivery:
  deadline: 10s
  waits: [1m, 5m, 30m, 1h, 2h, 4h, 8h, 16h, 32h]
  resign: true

ids:
  payment: pi_{alnum:24}
  event: evt_{alnum:24}

money:
  currency: mxn
  currencies: any
  unit: minor
  decimals: {isk: 2, ugx: 2, mga: 0}
  usual: 1250
  least: {usd: 0.50, eur: 0.50, brl: 0.50, cad: 0.50, gbp: 0.30, mxn: 10, jpy: 50, cop: 3000, pyg: 5000, any: 1000}
  most: {any: 999999.99}
  fee_percent: 3.6

life:
  partial_refunds: true
  succeeds_after_failure: true
  second_payments: by-app
  mismatches: true
  other_apps: true
  twin_events: true

fields:
  type: type
  event_id: id
  payment_id: data.object.id
  object: data.object
  amount: data.object.amount
  text: data.object.description
  times: {created: unix-seconds}
  personal:
    - data.object.receipt_email
    - data.object.billing_details
    - data.object.shipping
    - data.object.client_secret
    - data.object.customer_details
    - data.object.customer_email

objects:
  - name: intent
    id: "{paymentId}"
    body: &intent
      id: "{paymentId}"
      object: payment_intent
      amount: "{amount}"
      amount_received: 0
      canceled_at: null
      cancellation_reason: null
      created: "{created:unix-seconds}"
      currency: "{currency}"
      customer: "{customer}"
      description: Pedido 1042
      last_payment_error: null
      latest_charge: null
      livemode: "{live}"
      metadata: "{metadata}"
      payment_method_types: [card]
      receipt_email: null
      status: requires_payment_method
    after:
      pending: {status: processing}
      settled: {status: succeeded, amount_received: "{amount}", latest_charge: "{id:charge}", last_payment_error: null}
      failed:
        status: requires_payment_method
        last_payment_error: {type: card_error, code: card_declined, decline_code: generic_decline, message: Your card was declined.}
      expired: {status: canceled, canceled_at: "{now:unix-seconds}", cancellation_reason: expired}

  - name: charge
    id: ch_{paymentId}
    body:
      id: "{id:charge}"
      object: charge
      amount: "{amount}"
      amount_captured: 0
      amount_refunded: 0
      captured: false
      created: "{created:unix-seconds}"
      currency: "{currency}"
      customer: "{customer}"
      description: Pedido 1042
      disputed: false
      failure_code: null
      livemode: "{live}"
      metadata: "{metadata}"
      paid: false
      payment_intent: "{paymentId}"
      refunded: false
      status: pending
    after:
      settled: {status: succeeded, paid: true, captured: true, amount_captured: "{amount}", failure_code: null}
      failed: {status: failed, failure_code: card_declined}
      reversed: {amount_refunded: "{refunded}", refunded: "{whole}"}
      disputed: {disputed: true}

  - name: session
    id: cs_test_{paymentId}
    body:
      id: "{id:session}"
      object: checkout.session
      amount_total: "{amount}"
      amount_subtotal: "{amount}"
      client_reference_id: "{reference}"
      created: "{created:unix-seconds}"
      currency: "{currency}"
      customer: "{customer}"
      customer_details: null
      customer_email: null
      livemode: "{live}"
      metadata: "{metadata}"
      mode: payment
      payment_intent: "{paymentId}"
      payment_method_types: [card]
      payment_status: unpaid
      status: open
    after:
      pending: {status: complete, customer_details: &payer {email: cliente@example.com, name: Cliente de Prueba}}
      settled: {status: complete, payment_status: paid, customer_details: *payer}
      expired: {status: expired}

  - name: refund
    id: re_{paymentId}_{refunds}
    body:
      id: "{id:refund}"
      object: refund
      amount: "{refund}"
      charge: "{id:charge}"
      created: "{now:unix-seconds}"
      currency: "{currency}"
      metadata: {}
      payment_intent: "{paymentId}"
      reason: requested_by_customer
      status: succeeded

  - name: dispute
    id: dp_{paymentId}
    body:
      id: "{id:dispute}"
      object: dispute
      amount: "{amount}"
      charge: "{id:charge}"
      created: "{now:unix-seconds}"
      currency: "{currency}"
      livemode: "{live}"
      metadata: {}
      payment_intent: "{paymentId}"
      reason: fraudulent
      status: needs_response
    after:
      dispute-won: {status: won}
      dispute-lost: {status: lost}

body:
  id: evt_1
  object: event
  api_version: "${api_version}"
  created: 1790000000
  data: {object: {}}
  livemode: "{live}"
  pending_webhooks: 1
  request: {id: null, idempotency_key: null}
  type: "{event}"

events:
  - name: payment_intent.succeeded
    outcome: settled
    object: intent
    variants:
      - default
      - name: no-description
        about: with a null description
        set: {data.object.description: null}
  - name: charge.succeeded
    outcome: settled
    with: payment_intent.succeeded
    object: charge
    payment_id: &of-intent data.object.payment_intent
    optional: true
  - name: checkout.session.completed
    outcome: settled
    with: payment_intent.succeeded
    only: [checkout, not-after-pending]
    object: session
    payment_id: *of-intent
    optional: true
  - name: checkout.session.async_payment_succeeded
    outcome: settled
    with: payment_intent.succeeded
    only: [checkout, after-pending]
    object: session
    payment_id: *of-intent
    optional: true

  - name: payment_intent.payment_failed
    outcome: failed
    object: intent
  - name: charge.failed
    outcome: failed
    with: payment_intent.payment_failed
    object: charge
    payment_id: *of-intent
    optional: true
  - name: checkout.session.async_payment_failed
    outcome: failed
    with: payment_intent.payment_failed
    only: [checkout, after-pending]
    object: session
    payment_id: *of-intent
    optional: true

  - name: charge.refunded
    outcome: reversed
    object: charge
    payment_id: *of-intent
    record: &unchanged {status: succeeded} # neither a refund nor a dispute changes its PaymentIntent
  - name: refund.created
    outcome: reversed
    with: charge.refunded
    object: refund
    payment_id: *of-intent
    optional: true

  - name: payment_intent.canceled
    outcome: expired
    object: intent
  - name: checkout.session.expired
    outcome: expired
    with: payment_intent.canceled
    only: [checkout, not-after-pending]
    object: session
    payment_id: *of-intent
    optional: true

  - name: payment_intent.processing
    outcome: pending
    object: intent
    optional: true
  - name: checkout.session.completed-unpaid
    type: checkout.session.completed
    outcome: pending
    with: payment_intent.processing
    only: checkout
    object: session
    payment_id: *of-intent
    optional: true

  - name: charge.dispute.created
    outcome: disputed
    object: dispute
    payment_id: *of-intent
    record: *unchanged
    optional: true
  - name: charge.dispute.closed-won
    type: charge.dispute.closed
    outcome: dispute-won
    object: dispute
    payment_id: *of-intent
    record: *unchanged
    optional: true
  - name: charge.dispute.closed-lost
    type: charge.dispute.closed
    outcome: dispute-lost
    object: dispute
    payment_id: *of-intent
    record: *unchanged
    optional: true

lookup:
  path: /v1/payment_intents/{id}
  pending: *intent
  amount: amount
  copy: data.object
  optional: true

dedupe:
  key: "{field:id}"
  advice: the event's id, and also on its type with its object's id (and with amount_refunded, for charge.refunded)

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
  - A cancellation with the reason expired stands for expired.
  - The fee is 3.6%, and the smallest payment in a currency that Stripe lists no minimum for is 1000.
  - A dispute is of the whole amount, and a payment is never refunded before it is disputed.
  - The shape of the lookup's errors.
