version: 1
name: standard-webhooks
summary: Any sender that follows the Standard Webhooks specification, with a shared secret

variables:
  settled: {default: payment.succeeded, about: Your provider's type for a settled payment.}
  failed: {default: payment.failed, about: Its type for a failed one.}
  reversed: {default: payment.refunded, about: Its type for a reversed one.}
  expired: {default: payment.expired, about: Its type for an expired one.}

secret:
  prefix: whsec_
  strip_prefix: true
  encoding: base64

signature:
  algorithm: hmac-sha256
  signed: "{header:webhook-id}.{timestamp}.{body}"
  encoding: base64
  header: webhook-signature
  prefix: "v1,"
  separator: " "
  overlap: 24h

timestamp:
  header: webhook-timestamp
  format: unix-seconds
  window: 5m

headers:
  webhook-id: "{eventId}"

delivery:
  deadline: 15s
  waits: [5s, 5m, 30m, 2h, 5h, 10h, 14h, 20h, 24h]
  resign: true

ids:
  payment: pay_{alnum:20}
  event: msg_{alnum:27}

fields:
  type: type
  payment_id: data.id
  amount: data.amount
  text: data.description
  times: {timestamp: iso-8601}

body:
  type: "{event}"
  timestamp: "2026-09-21T14:13:20.250Z"
  data: {id: pay_1, status: succeeded, amount: 125000, currency: USD, description: Order 1042}

events:
  - name: ${settled}
    outcome: settled
    assumed: &payload everything under data, and the type's name
  - name: ${failed}
    outcome: failed
    set: {data.status: failed}
    assumed: *payload
  - name: ${reversed}
    outcome: reversed
    set: {data.status: refunded}
    assumed: *payload
  - name: ${expired}
    outcome: expired
    set: {data.status: expired}
    assumed: *payload

dedupe:
  key: "{header:webhook-id}"
  advice: the webhook-id header

levels:
  - checks: timing/deadline
    level: should
    why: The specification only recommends a deadline.

assumed:
  - The specification defines no payment events, so their types and data are ours.
  - The window is 5 minutes either way, as in the specification's Go library.
  - The deadline is 15 seconds, and retries follow the specification's example, without jitter.
  - After a rotation the old secret signs too, for 24 hours.
