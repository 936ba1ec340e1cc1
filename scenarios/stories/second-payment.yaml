version: 1
title: The payer's second try pays the order
about: A card is declined, and the payer tries another. The new payment has a new id and the same reference.
provider: mercadopago
check: money/second-payment
steps:
  - emit: failed
  - emit: settled
    events: all
    payment: b
    order: a
  - retry: unaccepted
  - expect: {like: books}
