# The built-in rivopay as a profile. It is also the sample of version 1, which must always load: do not edit it.
version: 1
name: rivopay-in-yaml
summary: Colombian pay-ins and payouts over Nequi and Bre-B
rails: [nequi, breb]
unsigned_before_key: true

signature:
  algorithm: hmac-sha256
  signed: "{timestamp}\n{body}"
  encoding: hex
  header: X-Webhook-Signature
  prefix: sha256=
timestamp: {header: X-Webhook-Timestamp, format: iso-8601, window: 5m}
headers:
  X-Webhook-Event: "{event}"
  User-Agent: PaymentGateway-Webhook/1.0
delivery:
  deadline: 10s
  waits: [5s, 15s, 45s, 135s, 405s, 1215s, 3645s, 10935s, 6h, 6h, 6h]
  resign: false

ids: {payment: "{hex:12}", event: "{number}"}
fields:
  type: eventType
  payment_id: txId
  amount: amount
  shares: [feeCharged, netAmount]
  times: {updatedAt: iso-8601, reversedAt: iso-8601}
  personal: [reason, failureReason]

body: |
  {"eventType": "{event}", "txId": "7d03be51c9aa", "type": "PAYIN", "status": "COMPLETED", "amount": 50000,
   "currency": "COP", "feeCharged": 1500, "netAmount": 48500, "updatedAt": "2026-07-22T15:04:05.000Z", "sandbox": true}

events:
  - name: payin.completed
    outcome: settled
    kind: payin
    variants: [default, {name: unsigned-before-key, unsigned: true}]
  - name: payin.failed
    outcome: failed
    kind: payin
    set: {status: FAILED, feeCharged: 0, netAmount: 0}
  - name: payin.reversed
    outcome: reversed
    kind: payin
    rails: nequi
    body: &reversal
      eventType: "{event}"
      txId: 7d03be51c9aa
      type: PAYIN
      status: REVERSED
      amount: 50000
      currency: COP
      feeCharged: 1500
      reason: Devolución solicitada por el banco
      reversedAt: "2026-07-22T15:04:05.000Z"
      updatedAt: "2026-07-22T15:04:05.000Z"
      sandbox: true
    variants: &reversals [same-tx, {name: own-tx, own_payment_id: true}]
  - name: payin.expired
    outcome: expired
    kind: payin
    set: {status: EXPIRED, feeCharged: 0, netAmount: 0}
  - name: payout.completed
    outcome: settled
    kind: payout
    set: {type: PAYOUT}
  - name: payout.failed
    outcome: failed
    kind: payout
    body: &failure
      eventType: "{event}"
      txId: 7d03be51c9aa
      type: PAYOUT
      status: FAILED
      amount: 50000
      currency: COP
      feeCharged: 0
      netAmount: 0
      failureReason: Cuenta de destino inválida
      updatedAt: "2026-07-22T15:04:05.000Z"
      sandbox: true
  - name: payout.reversed
    outcome: reversed
    kind: payout
    rails: nequi
    body: *reversal
    set: {type: PAYOUT}
    variants: *reversals
  - name: payout.expired
    outcome: expired
    kind: payout
    body: *failure
    set: {status: EXPIRED, failureReason: La transacción expiró}

dedupe: {key: "{field:txId} {field:status}", advice: txId together with status}
levels:
  - {checks: duplicate/once-*, level: should, why: Rivopay only advises dedupe.}
  - {checks: order/reversal-after-settlement, level: should, why: A reversal may carry the txId of its payment.}
  - {checks: accept/*-own-tx, level: should, why: Rivopay does not say whether a reversal has its own txId.}
  - {checks: confirm/failed-write, level: should, why: Rivopay tells receivers to answer 200 after an internal error.}
assumed:
  - Retries follow bolivar's schedule.
