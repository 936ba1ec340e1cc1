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
  omit_missing: ";"
  encoding: hex
  header: x-signature
  prefix: v1=
  separator: ","

timestamp:
  header: x-signature
  prefix: ts=
  separator: ","
  format: ${ts}
  either_unit: true
  window: ${window}
  allow_future: true

headers:
  User-Agent: MercadoPago WebHook v1.0 payment
  x-request-id: "{requestId}"
  x-retry: "{retries}"

query:
  data.id: "{paymentId}"
  type: payment

delivery:
  deadline: 22s
  waits: [15m, 15m, 6h, 48h, 96h, 96h, 96h]
  resign: true
  success: [200, 201]

ids:
  payment: "{digits:12}"
  numeric: true
  event: "{number}"

money:
  currency: ARS
  currencies: [BRL, CLP, COP, MXN, PEN, UYU]
  unit: major
  decimals: {COP: 0}
  usual: 1500
  least: {CLP: 1000, COP: 1000, any: 5}
  most: {any: 30000000}
  fee_percent: 4.1

life:
  partial_refunds: true
  second_payments: by-payer
  mismatches: true
  other_apps: true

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
  live_mode: "{live}"
  type: payment
  user_id: 44444

# Every notification looks the same, so events are named after the status that the lookup then shows.
events:
  - name: created
    outcome: settled
    with: approved
    only: first
    set: {action: payment.created}
    optional: true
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
    record:
      status: "{ifWhole:refunded/approved}"
      status_detail: "{ifWhole:refunded/partially_refunded}"
      transaction_amount_refunded: "{refunded}"
  - name: cancelled
    outcome: expired
    record: {status: cancelled, status_detail: expired}
  - name: pending
    outcome: pending
    set: {action: payment.created}
    record: {status: pending, status_detail: pending_waiting_payment}
    optional: true
  - name: in_process
    outcome: pending
    set: {action: payment.created}
    record: {status: in_process, status_detail: pending_contingency}
    optional: true
  - name: in_mediation
    outcome: disputed
    record: {status: in_mediation, status_detail: pending}
    optional: true
  - name: approved_again
    outcome: dispute-won
    record: {status: approved, status_detail: accredited}
    optional: true
  - name: charged_back
    outcome: dispute-lost
    record: {status: charged_back, status_detail: settled}
    optional: true

lookup:
  path: /v1/payments/{id}
  wins: true
  amount: transaction_amount
  pending:
    id: 123456789012
    status: pending
    status_detail: pending_waiting_payment
    transaction_amount: 1500
    transaction_amount_refunded: 0
    currency_id: "{currency}"
    external_reference: "{reference}"
    description: Pedido 1042
    metadata: "{metadata}"
    live_mode: "{live}"

dedupe:
  advice: the payment's id together with the status and the refunded sum that you read back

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
  - The first three attempts are 15 minutes apart, the later documented delays are waits, and each attempt has 22 seconds.
  - The lookup holds only the commonly read fields.
  - A dispute is of the whole amount. It goes from in_mediation back to approved when it is won, or to charged_back when it is lost.
  - The fee is 4.1%, and a payment is from 5 (1000 in CLP and COP) to 30,000,000.
  - The status_detail of refunded and cancelled payments, and the shape of the lookup's errors.
