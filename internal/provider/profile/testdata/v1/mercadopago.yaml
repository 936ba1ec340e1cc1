version: 1
name: mercadopago
summary: Mercado Pago's payment notifications, whose outcome is read from its API

variables:
  ts:
    default: unix-seconds
    choices: [unix-seconds, unix-milliseconds]
    about: The unit of ts. Mercado Pago's documentation shows both.
  window:
    default: 0s
    about: The age limit that your receiver puts on ts, such as 5m. Mercado Pago makes one optional.

signature:
  algorithm: hmac-sha256
  signed: "id:{query:data.id};request-id:{header:x-request-id};ts:{timestamp};"
  encoding: hex
  header: x-signature
  prefix: v1=
  separator: ","

timestamp:
  header: x-signature
  prefix: ts=
  separator: ","
  format: ${ts}
  window: ${window}
  allow_future: true

headers:
  x-request-id: "{requestId}"
  x-retry: "{retries}"

query:
  data.id: "{paymentId}"
  type: payment

delivery:
  deadline: 22s
  waits: [15m, 30m, 6h, 48h, 96h, 96h, 96h]
  resign: true
  success: [200, 201]

ids:
  payment: "{digits:12}"
  event: "{number}"

fields:
  type: action
  event_id: id
  payment_id: data.id
  times: {date_created: iso-8601-seconds}

body:
  action: payment.updated
  api_version: v1
  data: {id: "123456789012"}
  date_created: "2026-09-21T14:13:20Z"
  id: 1
  live_mode: false
  type: payment
  user_id: 44444

# Every notification looks the same, so events are named after the status that the lookup then shows.
events:
  - name: approved
    outcome: settled
    record: {status: approved, status_detail: accredited}
    variants:
      - default
      - name: created
        about: as payment.created, for a payment that is approved at once
        set: {action: payment.created}
  - name: rejected
    outcome: failed
    record: {status: rejected, status_detail: cc_rejected_bad_filled_date}
  - name: refunded
    outcome: reversed
    record: {status: refunded, status_detail: refunded}
  - name: cancelled
    outcome: expired
    record: {status: cancelled, status_detail: expired}

lookup:
  path: /v1/payments/{id}
  wins: true
  amount: transaction_amount
  pending:
    id: 123456789012
    status: pending
    status_detail: pending_contingency
    transaction_amount: 1500
    currency_id: ARS
    external_reference: "{paymentId}"
    description: Pedido 1042
    live_mode: false

dedupe:
  key: "{field:id}"
  advice: the payment's id together with the status that you read back, since the notification's id is not signed

notes:
  - >-
    A notification has no outcome. Take the payment's id from data.id in the query, which is signed, and read
    GET /v1/payments/{id}. To test that, pass --listen and point your receiver's API base at it.
  - >-
    Mercado Pago's documentation and SDKs disagree on whether ts is in seconds or milliseconds. This run sent ${ts};
    if your receiver limits its age, accept both, and try the other with --var ts=….

assumed:
  - ts is in ${ts}.
  - A retry has a new x-request-id, ts and signature.
  - The documented delays between retries are waits, not times since the first attempt, and each attempt has 22 seconds.
  - The lookup holds only the commonly read fields, with the payment's id as external_reference.
  - The status_detail of refunded and cancelled payments, and the shape of the lookup's errors.
