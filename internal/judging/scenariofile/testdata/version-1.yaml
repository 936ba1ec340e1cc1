version: 1
title: Every step and expectation of version 1
about: This sample must go on passing for as long as version 1 is read.
provider: bolivar
check: duplicate/once-repeat
level: must
rounds: 2
steps:
  - forge: settled
    set: {payload.amount: 500, payload.note: "007", payload.reference: null}
  - expect: {response: 4xx, like: nothing, sink: {contains: '"amount":"500"', lacks: Comisi}}
  - forge: settled
    how: unsigned
  - forge: settled
    how: changed-body
  - forge: settled
    how: stale
  - expect: {response: refused, sink: {count: 4, unsigned: 1}}
  - lookup: fail
  - cut: settled
  - expect: {attempts: 1, status: pending, sink: 4}
  - receiver: [500x2, reset, down, timeout, 200]
  - advance: 1h
  - expect: {attempts: 7, status: published, response: 200, sink: 6}
  - receiver: ok
  - repeat: settled
    times: 2
    headers: {x-event-id: "{newEventId}"}
  - wait: 1ms
  - expect: {state: settled, not-state: reversed, effects: 1, sink: 8}
  - key: rotate
  - happen: settled
    payment: b
    body: '{"id":"1", "eventType":"payment.settled","attempt":1,"payload":{"paymentId":"p"}}'
  - happen: reversed
    payment: b
    variant: bare
    as: chargeback
  - together: [settled, chargeback]
    payment: b
    copies: 3
  - retry: chargeback
    payment: b
  - retry: unaccepted
  - expect: {event: chargeback, attempts: 2, sink: 7}
    payment: b
  - expect: {event: all, status: published, state-like: reversed, effects-at-most: [settled, reversed], effects-at-least: 1}
    payment: b
