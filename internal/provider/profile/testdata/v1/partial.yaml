version: 1
name: partial
signature: {algorithm: hmac-sha256, signed: "{body}", encoding: hex, header: X-Signature}
body: {id: evt_1, type: "{event}", data: {id: p1, amount: "100.00", fee: "3.00", returned: "0.00", note: "{route:a/b} of {paymentId}"}}
fields: {event_id: id, type: type, payment_id: data.id, amount: data.amount, shares: [data.fee, data.returned]}
events:
  - {name: paid, outcome: settled, record: {status: paid}}
  - {name: pending, outcome: unknown, record: {status: "{unknown}"}}
  - name: refunded
    outcome: reversed
    set: {data.returned: "100.00"}
    record: {status: refunded}
    variants:
      - whole
      - {name: part, set: {data.returned: "30.00"}}
lookup:
  path: /payments/{id}
  amount: amount
  pending: {id: p1, status: open, amount: "100.00", url: "/pay/{paymentId}?session={session}"}
